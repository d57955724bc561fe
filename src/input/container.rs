//! The logs that container runtimes keep of a program's output, in which a long line comes in pieces.

use memchr::{memchr_iter, memmem};

use super::Item;
use super::block::NumberedLines;
use super::head::Head;
use super::records::JsonItems;
use crate::json::{Arena, Node};

const NOT_CRI: &str = "the line is not of a container's log";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runtime {
    /// `{"log":"TEXT\n","stream":"stdout","time":"..."}`, where only the last piece has the line break.
    Docker,
    /// `TIME stdout F TEXT`, with `P` for each piece but the last. Kubernetes' runtimes write it.
    Cri,
}

/// Which of the two streams a piece is of, and whether its line goes on.
#[derive(Clone, Copy)]
struct Piece {
    is_stderr: bool,
    is_partial: bool,
}

impl Runtime {
    pub fn of(head: &Head) -> Option<Self> {
        let lines = || head.text.lines().take(8);
        if head.keys.len() >= 2 && head.keys[..2] == ["log", "stream"] {
            // Shippers keep these keys, join the pieces, and may drop the line break.
            let is_raw =
                |line: &str| line.len() > 16 << 10 || docker(line.as_bytes()).is_some_and(|piece| !piece.is_partial);
            head.text.lines().any(is_raw).then_some(Runtime::Docker)
        } else {
            (head.keys.is_empty() && lines().any(|line| cri(line.as_bytes()).is_some())).then_some(Runtime::Cri)
        }
    }

    /// The length of the lines with which `bytes` begin, up to where neither stream is between two pieces.
    pub fn whole_lines(self, bytes: &[u8]) -> usize {
        let (mut start, mut whole, mut unfinished) = (0, 0, [false; 2]);
        for newline in memchr_iter(b'\n', bytes) {
            let line = &bytes[start..newline];
            let piece = if self == Runtime::Docker { docker(line) } else { cri(line).map(|(piece, ..)| piece) };
            if let Some(piece) = piece {
                unfinished[usize::from(piece.is_stderr)] = piece.is_partial;
            }
            start = newline + 1;
            whole = if unfinished == [false; 2] { start } else { whole };
        }
        whole
    }
}

/// Looks only at the end of the line, since the framer must not parse.
fn docker(line: &[u8]) -> Option<Piece> {
    let key = memmem::rfind(line, b"\"stream\"")?;
    let text = line[..key].trim_ascii_end().strip_suffix(b",")?.trim_ascii_end().strip_suffix(b"\"")?;
    let backslashes =
        text.strip_suffix(b"n").map_or(0, |text| text.iter().rev().take_while(|&&byte| byte == b'\\').count());
    let is_stderr = line[key..].windows(6).take(16).any(|word| word == b"stderr");
    Some(Piece { is_stderr, is_partial: backslashes % 2 == 0 })
}

/// Also gives where the time ends and where the text begins.
fn cri(line: &[u8]) -> Option<(Piece, usize, usize)> {
    let mut fields = line.splitn(4, |&byte| byte == b' ');
    let (time, stream, tags) = (fields.next()?, fields.next()?, fields.next()?);
    let is_cri = time.get(10) == Some(&b'T')
        && matches!(stream, b"stdout" | b"stderr")
        && matches!(tags.trim_ascii_end(), [b'P' | b'F'] | [b'P' | b'F', b':', ..]);
    let text = line.len() - fields.next().unwrap_or_default().len();
    is_cri.then(|| (Piece { is_stderr: stream == b"stderr", is_partial: tags[0] == b'P' }, time.len(), text))
}

/// The whole lines of a program, each as a record like Docker's.
pub(super) struct ContainerItems<'t> {
    pieces: PieceSource<'t>,
    /// For each stream, the line on which its unfinished text began, and that text.
    unfinished: [Option<(u64, String)>; 2],
}

/// A piece as a record like Docker's, or whatever else stands in its place.
type Entry<'a> = Result<(Piece, Node<'a>), Item<'a>>;

pub(super) enum PieceSource<'t> {
    Docker(JsonItems<'t>),
    Cri(NumberedLines<'t>),
}

impl<'t> ContainerItems<'t> {
    pub fn new(pieces: PieceSource<'t>) -> Self {
        ContainerItems { pieces, unfinished: [None, None] }
    }

    pub fn next<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Item<'a>)>
    where
        't: 'a,
    {
        while let Some((line, piece)) = self.next_piece(arena) {
            let (piece, record) = match piece {
                Ok(piece) => piece,
                Err(item) => return Some((line, item)),
            };
            let unfinished = &mut self.unfinished[usize::from(piece.is_stderr)];
            if !piece.is_partial && unfinished.is_none() {
                return Some((line, Item::Record(record)));
            }
            let text = record.get("log").and_then(|text| text.str_in(arena)).unwrap_or_default();
            unfinished.get_or_insert((line, String::new())).1.push_str(text);
            if let Some((line, text)) = unfinished.take_if(|_| !piece.is_partial) {
                let text = &*arena.alloc_str(&text);
                return Some((
                    line,
                    Item::Record(Node::object([("log", text)], arena).extended(record.members(), arena)),
                ));
            }
        }
        // The program or the file ended in the middle of a line.
        let (line, text) = self.unfinished.iter_mut().find_map(Option::take)?;
        Some((line, Item::Record(Node::object([("log", &*arena.alloc_str(&text))], arena))))
    }

    fn next_piece<'a>(&mut self, arena: &'a Arena) -> Option<(u64, Entry<'a>)>
    where
        't: 'a,
    {
        Some(match &mut self.pieces {
            PieceSource::Docker(records) => match records.next(arena)? {
                (line, Item::Record(record)) if let Some(piece) = docker(record.source().as_bytes()) => {
                    (line, Ok((piece, record)))
                }
                (line, other) => (line, Err(other)),
            },
            PieceSource::Cri(lines) => {
                let (number, line) = lines.find(|(_, line)| !line.trim_matches(['\0', ' ']).is_empty())?;
                let piece = cri(line.as_bytes()).map(|(piece, time, text)| {
                    let stream = if piece.is_stderr { "stderr" } else { "stdout" };
                    (piece, Node::object([("log", &line[text..]), ("stream", stream), ("time", &line[..time])], arena))
                });
                (number, piece.ok_or(Item::Unreadable(NOT_CRI)))
            }
        })
    }
}
