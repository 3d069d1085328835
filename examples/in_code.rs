//! Builds a model in code, and checks it.

use uclaont::{DEFAULT_TIMEOUT, ModelBuilder, Verdict};

fn main() {
    let mut model = ModelBuilder::default();
    let (paper, researcher) = (model.class("Paper"), model.class("Researcher"));
    model.association("Writes", &[(paper, "manuscript", "1"), (researcher, "author", "1..2")]);
    model.association("Reviews", &[(paper, "submission", "1"), (researcher, "referee", "3")]);

    let report = model.build("conference").check(DEFAULT_TIMEOUT);
    assert_eq!(report.verdict, Verdict::Unsatisfiable);
    for finding in &report.findings {
        println!("{}: {}", finding.rule.name, finding.message);
        finding.sentences().for_each(|sentence| println!("  {sentence}"));
        finding.fixes().for_each(|fix| println!("  fix: {fix}"));
    }
}
