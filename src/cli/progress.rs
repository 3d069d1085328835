//! Shows on a terminal that long work is still going on.

use std::io::{IsTerminal, stderr};
use std::path::Path;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use uclaont::printable;

const QUIET: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

pub fn during<T>(path: &Path, work: impl FnOnce() -> T) -> T {
    showing(|| path.display().to_string(), work)
}

/// `status` is asked for as often as it is shown.
pub fn showing<T>(status: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    if !stderr().is_terminal() {
        return work();
    }
    let (start, (working, finished)) = (Instant::now(), channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut spinner, mut pause) = (None, QUIET);
            while finished.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                let spinner = spinner.get_or_insert_with(ProgressBar::new_spinner);
                spinner.set_message(format!(
                    "{} s: {}",
                    start.elapsed().as_secs(),
                    printable(&status())
                ));
                spinner.tick();
                pause = TICK;
            }
            spinner.inspect(ProgressBar::finish_and_clear);
        });
        let _working = working;
        work()
    })
}
