//! `uclaont.toml`: how a team reads its models, and which findings it wants to see.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};

use crate::activity::optional_findings;
use crate::check::Report;
use crate::finding::{Finding, Rule, Severity, TEXTBOOK, UndecidedCause};
use crate::model::{Classification, Element, Model, XorSemantics};
use crate::read::{ReadOptions, UnstatedBounds};

/// The contents of `uclaont.toml`. An unknown key is an error.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    /// What a multiplicity means when the file states neither bound.
    pub unstated_bounds: Option<UnstatedBounds>,
    /// How many most specific classes an object may have.
    pub classification: Option<Classification>,
    /// How many alternatives of an xor an object uses.
    pub xor: Option<XorSemantics>,
    /// Prefixes of references, and the folders that they stand for.
    pub map: BTreeMap<String, PathBuf>,
    /// The stereotypes that make a class a data type, in place of the usual ones.
    pub value_stereotypes: Option<Vec<String>>,
    /// Files of OCL invariants that hold for each model.
    pub ocl: Vec<PathBuf>,
    /// Seconds of reasoning for each model.
    pub timeout: Option<f64>,
    /// The only rules to report, in place of the default ones.
    #[serde(deserialize_with = "selection")]
    pub select: Option<Vec<&'static Rule>>,
    /// Rules not to report.
    pub ignore: Vec<&'static Rule>,
    /// Severities, in place of the rules' own.
    pub severity: BTreeMap<&'static Rule, Severity>,
    /// Single findings not to report.
    pub suppress: Vec<Suppression>,
    /// Whether a warning fails the run.
    pub deny_warnings: bool,
    /// Whether an undecided verdict passes.
    pub allow_undecided: bool,
    /// Patterns, as in `.gitignore`, of the files that a directory walk skips.
    pub exclude: Vec<String>,
    /// A file of known findings.
    pub baseline: Option<PathBuf>,
}

/// Hides the findings of one rule that are about one element.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suppression {
    /// The rule.
    pub rule: &'static Rule,
    /// The id, name or qualified name of the element, or of a package around it.
    pub element: String,
    /// Why, for the reader.
    pub reason: Option<String>,
}

impl<'de> Deserialize<'de> for &'static Rule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Rule::named(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

fn selection<'de, D: Deserializer<'de>>(names: D) -> Result<Option<Vec<&'static Rule>>, D::Error> {
    let rules = Vec::<String>::deserialize(names)?.into_iter().map(|name| Rule::selected(&name));
    rules.collect::<Result<_, _>>().map(Some).map_err(serde::de::Error::custom)
}

impl Settings {
    /// The name of the file.
    pub const FILE_NAME: &str = "uclaont.toml";

    /// Parses settings whose paths start from `folder`.
    pub fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let mut settings: Self = toml::from_str(text).map_err(|error| {
            // The library's own message quotes the line.
            let line = text[..error.span().map_or(0, |span| span.start)].split('\n').count();
            format!("line {line}: {}", error.message())
        })?;
        settings
            .map
            .values_mut()
            .chain(&mut settings.baseline)
            .chain(&mut settings.ocl)
            .for_each(|path| *path = folder.join(&path));
        Ok(settings)
    }

    /// The part that the reader needs.
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions {
            unstated_bounds: self.unstated_bounds,
            classification: self.classification,
            xor: self.xor.unwrap_or_default(),
            companions: Vec::new(),
            map: self.map.clone().into_iter().collect(),
            ocl: self.ocl.clone(),
            value_stereotypes: self
                .value_stereotypes
                .clone()
                .unwrap_or_else(|| ReadOptions::default().value_stereotypes),
        }
    }

    fn is_selected(&self, rule: &Rule) -> bool {
        self.select.as_ref().is_none_or(|rules| rules.contains(&rule) || rules.contains(&&TEXTBOOK))
    }

    /// Adds the findings of selected rules that are off by default, and then calls [`Self::filter`].
    pub fn apply(&self, report: &mut Report) {
        for outcome in report.activities.iter().filter(|_| self.select.is_some()) {
            let is_selected = |rule: &Rule| self.is_selected(rule);
            report.findings.extend(optional_findings(&report.model, outcome.activity, is_selected));
        }
        self.filter(report);
    }

    /// Selects, suppresses and regrades a report's findings. The verdict stays.
    pub fn filter(&self, report: &mut Report) {
        report.withhold(|model, finding| {
            self.ignore.contains(&finding.rule)
                || self.suppress.iter().any(|suppression| suppression.matches(model, finding))
        });
        report.has_unselected_cause |= report
            .findings
            .iter()
            .any(|finding| finding.explains_undecided && !self.is_selected(finding.rule));
        report.withhold(|_, finding| !self.is_selected(finding.rule));
        if !self.severity.is_empty() || self.select.is_some() {
            for finding in &mut report.findings {
                finding.severity =
                    self.severity.get(finding.rule).copied().unwrap_or(finding.severity);
            }
            report.findings.sort_by_key(|finding| finding.severity);
        }
    }
}

impl Suppression {
    fn matches(&self, model: &Model, finding: &Finding) -> bool {
        self.rule == finding.rule
            && finding.elements.iter().any(|&element| model.lies_in(element, &self.element))
    }
}

/// Notes each suppression that matches no finding in `reports`, in the first of them.
/// They are the reports of all the models that have these settings.
pub fn report_unused_suppressions(settings: &Settings, reports: &mut [&mut Report]) {
    for suppression in &settings.suppress {
        let is_used = reports.iter().any(|report| {
            report.withheld.iter().any(|finding| suppression.matches(&report.model, finding))
        });
        if !is_used && let Some(report) = reports.first_mut() {
            report.unused_suppressions.push((suppression.rule, suppression.element.clone()));
        }
    }
}

impl Report {
    /// Takes all findings out, as a baseline that has just recorded them would.
    pub fn withhold_all(&mut self) {
        self.withhold(|_, _| true);
    }

    pub(crate) fn withhold(&mut self, mut is_withheld: impl FnMut(&Model, &Finding) -> bool) {
        self.withheld
            .extend(self.findings.extract_if(.., |finding| is_withheld(&self.model, finding)));
    }

    /// Reports on one package alone, given by name, qualified name or id. A fault elsewhere is kept
    /// if it empties something in the package. Returns whether the model has such a package.
    pub fn narrow_to(&mut self, package: &str) -> bool {
        let model = &self.model;
        let packages: Vec<Element> = model
            .packages
            .iter()
            .map(|(id, _)| Element::Package(id))
            .filter(|&id| model.is_called(id, package))
            .collect();
        let is_inside =
            |element: &Element| model.ancestry(*element).any(|outer| packages.contains(&outer));
        // What was left out anywhere may bear on the package.
        self.findings.retain(|finding| {
            finding.explains_undecided && finding.trace.is_none()
                || finding.elements.iter().chain(&finding.consequences).any(is_inside)
        });
        self.dead.retain(is_inside);
        self.undecided
            .retain(|entry| entry.cause == UndecidedCause::Skipped || is_inside(&entry.element));
        self.not_checked.retain(|entry| entry.is_formal || is_inside(&entry.element));
        self.classes.retain(|&class| is_inside(&Element::Classifier(class)));
        self.associations.retain(|&association| is_inside(&Element::Association(association)));
        self.activities.retain(|outcome| is_inside(&model.activities[outcome.activity].element));
        self.systems.retain(|outcome| is_inside(&outcome.element));
        self.verdict = self.judge();
        !packages.is_empty()
    }
}
