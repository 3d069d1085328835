//! The benchmark's models: the named ones from `benchmarks/`, and the programmed ones.

use std::borrow::Cow;

use crate::check::Verdict;
use crate::generate::Templates;

const RING: &str = include_str!("../../benchmarks/ring.template");
const CHOICES: &str = include_str!("../../benchmarks/choices.template");

pub struct Case {
    pub name: String,
    pub xmi: Cow<'static, [u8]>,
    pub expected: Verdict,
    pub published_seconds: Option<f64>,
}

macro_rules! named {
    ($name:literal, $file:literal, $seconds:literal) => {
        Case {
            name: $name.into(),
            xmi: include_bytes!(concat!("../../benchmarks/models/", $file, ".uml")).into(),
            expected: Verdict::Satisfiable,
            published_seconds: Some($seconds),
        }
    };
}

pub fn association_cases() -> Result<Vec<Case>, String> {
    let mut cases = vec![
        named!("Employee Department", "employee-department", 0.00099),
        named!("Travel Agency", "travel-agency", 0.0021),
        named!("Pet Store", "pet-store", 0.00328),
    ];
    for (number, classes, seconds) in [(1, 100, 0.003963), (2, 500, 0.04534), (3, 1000, 0.090366)] {
        let name = format!("Programmed {number}");
        let faulty = Case {
            name: format!("{name}, one fault"),
            xmi: programmed(RING, classes, 1)?,
            expected: Verdict::Unsatisfiable,
            published_seconds: None,
        };
        cases.extend([
            Case {
                name,
                xmi: programmed(RING, classes, 0)?,
                expected: Verdict::Satisfiable,
                published_seconds: Some(seconds),
            },
            faulty,
        ]);
    }
    Ok(cases)
}

pub fn xor_cases() -> Result<Vec<Case>, String> {
    Ok(vec![
        named!("Project Tasks", "project-tasks", 0.035),
        named!("Order Management", "order-management", 0.103),
        named!("Value Properties metamodel", "value-properties", 0.08),
        named!("Restaurant", "restaurant", 0.1),
        Case {
            name: "Programmed 4".into(),
            xmi: programmed(CHOICES, 100, 0)?,
            expected: Verdict::Satisfiable,
            published_seconds: Some(0.547),
        },
    ])
}

fn programmed(template: &str, classes: u64, faults: u32) -> Result<Cow<'static, [u8]>, String> {
    let (model, mut xmi) = (
        Templates::parse(template.into(), "benchmark".as_ref())?.generate(classes, 0, faults)?,
        Vec::new(),
    );
    model.write(&mut xmi).map_err(|error| error.to_string())?;
    Ok(xmi.into())
}
