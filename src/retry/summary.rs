//! What `retry` did, in words.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use super::batch::BatchFile;
use super::pending::{NextRequest, Obstacle, RejectedAnswer};
use crate::analysis::words::{count, counted};
use crate::pipeline::Damage;
use crate::text::{head, visible};

#[derive(Default)]
pub struct Summary {
    pub responses: u64,
    pub rejected: u64,
    /// Records that are unreadable or lack their output or a route, and first attempts that failed at the provider.
    pub unjudged: u64,
    /// Requests not written because the logs already hold a later attempt.
    pub superseded: u64,
    /// The other rejected answers that get no request, in input order.
    pub unasked: Vec<(Obstacle, RejectedAnswer)>,
    /// Each file, and the batches that it holds.
    pub written: Vec<(PathBuf, Vec<BatchFile>)>,
    pub damage: Damage,
    pub max_attempts: u32,
    /// A part that an earlier `--split` wrote, and this one did not replace.
    pub stale: Option<PathBuf>,
    lengthened: u64,
    continued: u64,
    resent: u64,
    dropped: BTreeSet<String>,
}

impl Summary {
    pub fn count(&mut self, request: NextRequest) {
        self.lengthened += u64::from(request.lengthened);
        self.resent += u64::from(request.resent);
        self.continued += u64::from(request.continues);
        self.dropped.extend(request.dropped);
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let dropped = (!self.dropped.is_empty()).then(|| {
            format!(
                "left out of the requests, as credentials or as no part of the batch API: {}\n\
                 --allow-parameter NAME copies a parameter that your server needs",
                self.dropped.iter().map(|path| head(path, 60)).collect::<Vec<_>>().join(", ")
            )
        });
        let mixed = self.written.iter().find(|(_, batches)| batches.len() > 1).map(|(_, batches)| {
            format!(
                "{} takes these requests as {} batches, for their models, endpoints or size; \
                 --split writes a file for each",
                batches[0].provider(),
                batches.len()
            )
        });
        let no_request = (self.unasked(|obstacle| obstacle == Obstacle::NoRequest) > 0).then(|| {
            "some answers have no request: log its body, with the model, in a `request` field, \
             or name a batch's input file with --requests"
                .into()
        });
        let stale =
            self.stale.as_ref().map(|path| format!("{} is left from an earlier run: do not send it", path.display()));
        [self.damage.sentence(), dropped, mixed, no_request, stale].into_iter().flatten()
    }

    fn unasked(&self, is: fn(Obstacle) -> bool) -> u64 {
        self.unasked.iter().filter(|(obstacle, _)| is(*obstacle)).count() as u64
    }
}

/// The list comes first, so that the counts stay on the screen however long it is.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", visible(&text));
        for (obstacle, RejectedAnswer { at, id, error }) in &self.unasked {
            let why = match obstacle {
                Obstacle::GivenUp => "given up".into(),
                Obstacle::NoRequest => "no request".into(),
                Obstacle::Layout(layout) => format!("{layout} layout"),
                Obstacle::Cloud(cloud) => (*cloud).into(),
            };
            let id = id.as_ref().map(|id| format!("  {id}")).unwrap_or_default();
            line(format!("{why}: {at}{id}  {error}"))?;
        }
        if !self.unasked.is_empty() {
            line(String::new())?;
        }
        line(format!("{} of {} rejected", count(self.rejected), counted(self.responses, "response")))?;
        for (path, batches) in &self.written {
            let requests = counted(batches.iter().map(|batch| batch.requests).sum(), "request");
            let destination = if let [only] = &batches[..] { format!(" ({only})") } else { String::new() };
            line(format!("{requests} written to {}{destination}", path.display()))?;
        }
        let given_up = format!("given up after {}", counted(self.max_attempts.into(), "attempt"));
        let counts = [
            (self.lengthened, "of them with a higher token limit"),
            (self.resent, "of them sent again after a provider error"),
            (self.continued, "of them adding to a conversation that the provider stores"),
            (self.superseded, "already retried in these logs"),
            (self.unasked(|it| it == Obstacle::GivenUp), &given_up),
            (self.unasked(|it| it == Obstacle::NoRequest), "with no request to repeat"),
            (
                self.unasked(|it| matches!(it, Obstacle::Layout(_) | Obstacle::Cloud(_))),
                "for an API that retry does not write",
            ),
            (self.unjudged, "with no answer to judge: unreadable, provider errors, no output or no route"),
        ];
        counts.iter().filter(|(number, _)| *number > 0).try_for_each(|(n, what)| line(format!("{} {what}", count(*n))))
    }
}
