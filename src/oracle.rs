//! Tries every combination of the free choices that some piece of work makes.

/// Makes the choices, and on each new try the next combination of them.
#[derive(Default)]
pub struct Oracle {
    /// Each answer, and how many there were to choose from.
    answers: Vec<(usize, usize)>,
    asked: usize,
}

impl Oracle {
    pub fn choose(&mut self, count: usize) -> usize {
        if count < 2 {
            return 0;
        }
        self.answers.extend((self.asked == self.answers.len()).then_some((0, count)));
        self.asked += 1;
        self.answers[self.asked - 1].0
    }

    /// Returns whether a combination is left.
    pub fn advance(&mut self) -> bool {
        self.asked = 0;
        while self.answers.pop_if(|(answer, count)| *answer + 1 == *count).is_some() {}
        self.answers.last_mut().map(|last| last.0 += 1).is_some()
    }
}
