//! Long work on a thread of its own, while the calling thread runs all of its Python code.
//!
//! So that code never runs on two threads at once, and Ctrl-C is heard wherever the work is.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

use pyo3::exceptions::{PyException, PyRuntimeError};
use pyo3::prelude::*;

const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// Its error ends the whole work.
type Job = Box<dyn FnOnce(Python<'_>) -> PyResult<()> + Send>;

pub type Failure = Box<dyn std::error::Error + Send + Sync>;

/// The way back to the calling thread.
#[derive(Clone, Debug)]
pub struct Caller(Sender<Job>);

impl Caller {
    /// Waits for `work` to run there. An ordinary exception comes back as its text.
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce(Python<'_>) -> PyResult<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (reply, answer) = channel();
        let job = move |py: Python<'_>| match work(py) {
            Err(raised) if !raised.is_instance_of::<PyException>(py) => Err(raised),
            result => {
                // The asking thread waits until this arrives.
                let _ = reply.send(result.map_err(|raised| raised.to_string()));
                Ok(())
            }
        };
        self.0.send(Box::new(job)).map_err(|_| ls_eval::Error::Stopped)?;
        Ok(answer.recv().map_err(|_| ls_eval::Error::Stopped)??)
    }
}

/// Runs `work`. After an interrupt it returns at once, and sets the flag by which the work should end.
pub fn serve<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Caller, Arc<AtomicBool>) -> T + Send + 'static,
) -> PyResult<T> {
    let (sender, mut jobs) = channel::<Job>();
    let stop = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&stop);
    let worker = std::thread::spawn(move || work(Caller(sender), flag));
    loop {
        let waiting = &mut jobs;
        let served = match py.detach(move || waiting.recv_timeout(SIGNAL_CHECK)) {
            Ok(job) => job(py),
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Err(RecvTimeoutError::Disconnected) => break,
        };
        served
            .and_then(|()| py.check_signals())
            .inspect_err(|_| stop.store(true, Ordering::Relaxed))?;
    }
    py.detach(|| worker.join())
        .map_err(|_| PyRuntimeError::new_err("the experiment's thread failed"))
}
