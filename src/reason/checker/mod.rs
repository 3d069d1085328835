//! Checks proofs and instances before they are believed. Shares no code with the search.

mod instance;
mod object;
mod proof;

pub use instance::check_instance;
pub use proof::check_proof;

#[cfg(test)]
mod tests;
