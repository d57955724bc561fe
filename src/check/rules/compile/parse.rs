//! Source to syntax tree, through the `cel` crate. Its tree marks one token of each node; ours
//! marks the whole node, for carets and messages.

use std::ops::Range;

use cel::common::ast::{EntryExpr, Expr as Cel, LiteralValue, SourceInfo};
use cel::{Env, IdedExpr, ParseError};

use super::CompileError;
use crate::check::rules::expr::SourceSpan;

const MAX_LENGTH: usize = 32 * 1024;
const MAX_DEPTH: u16 = 64;

/// The generated parser recurses through a dozen large frames for each level of nesting.
const PARSER_STACK: usize = 64 << 20;

pub struct Ast {
    pub form: Form,
    pub span: SourceSpan,
    /// The name of a field or function, the operator, or else the whole.
    pub focus: SourceSpan,
}

pub enum Form {
    Null,
    Bool(bool),
    /// In decimal, as exact as it was written.
    Number(String),
    Text(String),
    Name(String),
    Field(Box<Ast>, String),
    List(Vec<Ast>),
    Map(Vec<[Ast; 2]>),
    /// Operators have CEL's names, such as `_+_`. A method's receiver is the first argument.
    Call(String, Vec<Ast>),
}

pub fn parse(source: &str) -> Result<Ast, CompileError> {
    if source.len() > MAX_LENGTH {
        let message = format!("the expression is longer than {MAX_LENGTH} bytes");
        return Err(
            CompileError::new(message, 0..source.ceil_char_boundary(1)).hint("split it, or put its values in a table")
        );
    }
    let run = || {
        let parser = Env::default().parser().enable_optional_syntax(false).max_recursion_depth(MAX_DEPTH);
        match parser.error_recovery_limit(1).parse_with_source_info(source) {
            Ok((tree, info)) => Converter::new(source, &info).convert(&tree, 0),
            Err(errors) => Err(reword(source, &errors.errors)),
        }
    };
    std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(PARSER_STACK).spawn_scoped(scope, run).ok()?.join().ok()
    })
    .unwrap_or_else(|| Err(CompileError::new("the expression cannot be parsed", 0..source.len())))
}

fn too_deep(span: Range<usize>) -> CompileError {
    CompileError::new(format!("the expression nests more than {MAX_DEPTH} deep"), span)
        .hint("split it into several checks")
}

/// The parser lists every token that it would have taken; people need the one that it met.
fn reword(source: &str, errors: &[ParseError]) -> CompileError {
    let is_deep = |error: &ParseError| format!("{} {:?}", error.msg, error.source).contains("Recursion limit");
    if errors.iter().any(is_deep) {
        return too_deep(0..source.len());
    }
    let Some(error) = errors.iter().find(|error| error.pos.0 > 0) else {
        return CompileError::new("the expression cannot be parsed", 0..source.len());
    };
    let (line, column) = (error.pos.0.unsigned_abs() - 1, error.pos.1.unsigned_abs().saturating_sub(1));
    let line_start: usize = source.split_inclusive('\n').take(line).map(str::len).sum();
    let start = source[line_start..].char_indices().nth(column).map_or(source.len(), |(at, _)| line_start + at);
    let rest = &source[start..];
    let Some(first) = rest.trim_start().chars().next() else {
        let end = source.trim_end().len();
        let message = if end == 0 { "the expression is empty" } else { "the expression ends too soon" };
        return CompileError::new(message, source.floor_char_boundary(end.saturating_sub(1))..end);
    };
    let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    let token = &rest[..rest.ceil_char_boundary(word.max(1))];
    let unexpected = CompileError::new(format!("unexpected `{token}`"), start..start + token.len());
    let hint = match token {
        "=" => "equality is written `==`".into(),
        "and" | "AND" | "&" => "write `&&`".into(),
        "or" | "OR" | "|" => "write `||`".into(),
        "is" => "write `== null` or `!= null`".into(),
        "not" => "write `!(x in list)`".into(),
        "if" => "write `condition ? a : b`".into(),
        "for" => "write `list.all(x, ...)` or `list.map(x, ...)`".into(),
        "'" | "\"" => "a string must be closed, and a backslash doubled unless the string is raw: r'\\d+'".into(),
        "‘" | "’" | "“" | "”" => "use straight quotes".into(),
        "$" => "a field needs no `$.`".into(),
        _ if source[..start].trim_end().ends_with("not") => "write `!` for `not`".into(),
        _ if error.msg.contains("reserved") => format!("CEL reserves this word: write `self['{token}']`"),
        _ if error.msg.contains("int literal") => format!("write a whole number beyond 64 bits as `{token}.0`"),
        _ if first.is_alphabetic() && !first.is_ascii() => "write a name that is not ASCII as `self['prénom']`".into(),
        _ => return unexpected,
    };
    unexpected.hint::<String>(hint)
}

struct Converter<'s> {
    source: &'s str,
    info: &'s SourceInfo,
    /// Where each pair of brackets opens and closes.
    brackets: Vec<(usize, usize)>,
}

impl<'s> Converter<'s> {
    fn new(source: &'s str, info: &'s SourceInfo) -> Self {
        // Node ids count up from 1. A token that ends in a quote is a string, whose brackets are text.
        let mut code = source.as_bytes().to_vec();
        for (start, stop) in (1..=source.len() as u64 * 2).filter_map(|id| info.offset_for(id)) {
            if let Some(token @ [.., b'"' | b'\'']) = code.get_mut(start as usize..=stop as usize) {
                token.fill(b' ');
            }
        }
        let (mut open, mut brackets) = (Vec::new(), Vec::new());
        for (at, byte) in code.into_iter().enumerate() {
            match byte {
                b'(' | b'[' | b'{' => open.push(at),
                b')' | b']' | b'}' => brackets.extend(open.pop().map(|start| (start, at))),
                _ => {}
            }
        }
        Converter { source, info, brackets }
    }

    fn convert(&self, node: &IdedExpr, depth: u16) -> Result<Ast, CompileError> {
        let (start, stop) = self.info.offset_for(node.id).unwrap_or_default();
        let token = self.source.floor_char_boundary(start as usize)..self.source.ceil_char_boundary(stop as usize + 1);
        if depth > MAX_DEPTH {
            return Err(too_deep(token));
        }
        let (before, after) = (&self.source[..token.start], &self.source[token.end..]);
        let (mut focus, mut whole) = (token.clone(), token.clone());
        let mut child = |node| {
            let child = self.convert(node, depth + 1)?;
            whole = cover(&whole, &child.span.range());
            Ok(child)
        };
        let mut signed = |negative: bool, digits: &str| {
            if negative {
                focus.start = before.rfind('-').unwrap_or(focus.start);
            }
            Form::Number(format!("{}{digits}", if negative { "-" } else { "" }))
        };
        let form = match &node.expr {
            Cel::Literal(LiteralValue::Null) => Form::Null,
            Cel::Literal(LiteralValue::Boolean(value)) => Form::Bool(**value),
            Cel::Literal(LiteralValue::Int(value)) => signed(value.is_negative(), &value.unsigned_abs().to_string()),
            Cel::Literal(LiteralValue::UInt(value)) => Form::Number(value.inner().to_string()),
            Cel::Literal(LiteralValue::Double(value)) => signed(value.is_sign_negative(), &self.source[token.clone()]),
            Cel::Literal(LiteralValue::String(text)) => Form::Text(text.inner().into()),
            Cel::Ident(name) => Form::Name(name.clone()),
            Cel::Select(select) => {
                focus =
                    after.find(&select.field).map_or(focus, |at| token.end + at..token.end + at + select.field.len());
                Form::Field(Box::new(child(&select.operand)?), select.field.clone())
            }
            Cel::List(list) => Form::List(list.elements.iter().map(child).collect::<Result<_, _>>()?),
            Cel::Map(map) => {
                let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => Some(entry),
                    EntryExpr::StructField(_) => None,
                });
                let entries = entries.map(|entry| Ok([child(&entry.key)?, child(&entry.value)?]));
                Form::Map(entries.collect::<Result<_, _>>()?)
            }
            Cel::Call(call) => {
                if let Some(rest) = before.trim_end().strip_suffix(&call.func_name) {
                    focus = rest.len()..rest.len() + call.func_name.len();
                }
                let arguments = call.target.as_deref().into_iter().chain(&call.args);
                Form::Call(call.func_name.clone(), arguments.map(child).collect::<Result<_, _>>()?)
            }
            _ => return Err(CompileError::new("JSON has no bytes or messages, so rules have none", token)),
        };
        Ok(Ast { form, span: span(self.balanced(cover(&whole, &focus))), focus: span(focus) })
    }

    /// `range`, grown to hold the partner of each bracket in it.
    fn balanced(&self, range: Range<usize>) -> Range<usize> {
        let split = self.brackets.iter().filter(|(open, close)| range.contains(open) || range.contains(close));
        split.fold(range.clone(), |grown, &(open, close)| cover(&grown, &(open..close + 1)))
    }
}

fn cover(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.min(b.start)..a.end.max(b.end)
}

fn span(range: Range<usize>) -> SourceSpan {
    SourceSpan { start: range.start as u16, end: range.end as u16 }
}
