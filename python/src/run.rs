//! Runs a plan on another thread, while the caller's own keeps serving Python.
//!
//! Only that thread sees Ctrl-C, and some iterators, such as a cursor of sqlite3, work on no other.

use std::ffi::CString;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;
use std::{io, thread};

use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;

use crate::{error, helper};

/// How often the caller's thread looks for a signal, and shows progress.
const TICK: Duration = Duration::from_millis(50);
/// As much as the command has, since a schema is walked by recursion.
const STACK_BYTES: usize = 8 << 20;

enum Message {
    Job(Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>),
    Done,
}

pub struct Run {
    caller: Arc<Caller>,
    messages: Mutex<mpsc::Receiver<Message>>,
}

/// The caller's thread, as the workers see it.
pub struct Caller {
    messages: mpsc::Sender<Message>,
    cancelled: AtomicBool,
    /// In bytes; a total of 0 is unknown.
    read: AtomicU64,
    total: AtomicU64,
}

impl Run {
    pub fn new() -> Self {
        let (messages, received) = mpsc::channel();
        let caller = Caller { messages, cancelled: false.into(), read: 0.into(), total: 0.into() };
        Run { caller: Arc::new(caller), messages: Mutex::new(received) }
    }

    pub fn caller(&self) -> Arc<Caller> {
        self.caller.clone()
    }

    /// An exception on the caller's thread cancels the plan, and is raised once that has stopped.
    pub fn finish<T: Send>(
        self,
        py: Python<'_>,
        progress: Option<bool>,
        plan: impl FnOnce() -> Result<T, tamis::Error> + Send,
    ) -> PyResult<T> {
        let progress = helper(py, "_progress", "Progress")?.call1((progress,))?;
        thread::scope(|scope| {
            let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || {
                let result = plan();
                let _ = self.caller.messages.send(Message::Done);
                result
            })?;
            let served = self.serve(py, &progress, || worker.is_finished());
            self.caller.cancelled.store(true, Relaxed);
            let result = py.detach(|| {
                // A worker may be waiting for a job, and dropping that job tells it to stop.
                while served.is_err() && !worker.is_finished() {
                    drop(self.receive());
                }
                worker.join()
            });
            served.and(progress.call_method0("close"))?;
            result.map_err(|_| error("tamis met a fault of its own, and stopped"))?.map_err(error)
        })
    }

    fn serve(&self, py: Python<'_>, progress: &Bound<'_, PyAny>, has_ended: impl Fn() -> bool) -> PyResult<()> {
        loop {
            match py.detach(|| self.receive()) {
                Some(Message::Job(job)) => job(py)?,
                Some(Message::Done) => return Ok(()),
                // It panicked.
                None if has_ended() => return Ok(()),
                None => {}
            }
            py.check_signals()?;
            progress.call_method1("show", (self.caller.read.load(Relaxed), self.caller.total.load(Relaxed)))?;
        }
    }

    fn receive(&self) -> Option<Message> {
        self.messages.lock().ok()?.recv_timeout(TICK).ok()
    }
}

impl Caller {
    /// Has the caller's thread run `job`, and waits for it. If it raises, so does the whole run.
    pub fn call<T: Send + 'static>(
        &self,
        job: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> io::Result<T> {
        let (reply, replied) = mpsc::channel();
        let _ = self.messages.send(Message::Job(Box::new(move |py| job(py).map(|value| drop(reply.send(value))))));
        replied.recv().map_err(io::Error::other)
    }
}

impl tamis::Monitor for Caller {
    fn begin(&self, total_bytes: Option<u64>) {
        self.read.store(0, Relaxed);
        self.total.store(total_bytes.unwrap_or(0), Relaxed);
    }

    fn advance(&self, bytes: u64) {
        self.read.fetch_add(bytes, Relaxed);
    }

    fn note(&self, message: &str) {
        self.warn(message);
    }

    fn warn(&self, message: &str) {
        let message = CString::new(message).unwrap_or_default();
        let _ = self.call(move |py| PyErr::warn(py, &py.get_type::<PyUserWarning>(), &message, 1));
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.load(Relaxed)
    }
}
