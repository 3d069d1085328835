//! Uses a second core where a job is large enough to pay for it.

/// A thread takes about as long to start as so many elements take to go through one step.
const WORTHWHILE: usize = 5000;

/// Does two pieces of work on so many elements. Only the second may move to another thread.
pub fn side_by_side<A, B: Send>(
    elements: usize,
    first: impl FnOnce() -> A,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    if elements < WORTHWHILE {
        return (first(), second());
    }
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
