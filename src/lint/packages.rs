//! Rules on packages.

use itertools::Itertools;

use super::names_of;
use crate::finding::{Finding, PACKAGE_CYCLE};
use crate::model::{Element, Model, number};

pub fn cycles(model: &Model, findings: &mut Vec<Finding>) {
    let pairs = model
        .dependencies
        .values()
        .flat_map(|dependency| dependency.clients.iter().cartesian_product(&dependency.suppliers));
    let edges = pairs.filter_map(|pair| match pair {
        (&Element::Package(from), &Element::Package(to)) if from != to => {
            Some((number(from) as u32, number(to) as u32, *pair.0))
        }
        _ => None,
    });
    for packages in super::cycles(model.packages.len(), &edges.collect_vec()) {
        let message = format!("the packages {} depend on each other", names_of(model, &packages));
        findings.push(Finding::new(&PACKAGE_CYCLE, packages, message));
    }
}
