//! Runs requests on tokio for threads that know nothing of it.

use std::io;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, LazyLock, OnceLock};

use futures_util::FutureExt;
use tokio::runtime::{Builder, Runtime};
use tokio::task::AbortHandle;

static RUNTIME: LazyLock<io::Result<Runtime>> = LazyLock::new(|| {
    // One thread receives about as much as four can check.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(4));
    Builder::new_multi_thread().worker_threads(threads).enable_all().build()
});

/// Work under way, which is given up when this is dropped. Its error is fit to be shown.
pub struct Task<T> {
    outcome: Arc<OnceLock<Result<T, String>>>,
    running: Option<AbortHandle>,
}

impl<T: Send + Sync + 'static> Task<T> {
    pub fn spawn(work: impl Future<Output = Result<T, String>> + Send + 'static) -> Self {
        let outcome = Arc::new(OnceLock::new());
        let slot = Arc::clone(&outcome);
        let finish = async move {
            let result = AssertUnwindSafe(work).catch_unwind().await;
            slot.get_or_init(|| {
                result.unwrap_or_else(|_| Err("the request cannot be made: check the AWS_ variables".into()))
            });
        };
        let running = RUNTIME.as_ref().map(|runtime| runtime.spawn(finish).abort_handle());
        if let Err(error) = running {
            outcome.get_or_init(|| Err(format!("cannot start the threads that fetch from S3: {error}")));
        }
        Task { outcome, running: running.ok() }
    }

    pub fn wait(&self) -> io::Result<&T> {
        self.outcome.wait().as_ref().map_err(|error| io::Error::other(error.clone()))
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.running.iter().for_each(AbortHandle::abort);
    }
}
