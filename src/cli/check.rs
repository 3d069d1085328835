//! The `check` command.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use rayon::prelude::*;
use uclaont::{
    Baseline, Outcome, Report, ReportFormat, SearchOptions, Settings, Severity, find_companions,
    has_extension, is_model_path, report_shared_findings_once, report_unused_suppressions,
    write_reports,
};

use super::arguments::Check;
use super::input::{Input, parse};
use super::output::{Content, Output};
use super::walk::{Skipped, find_inputs};
use super::{Failure, Status, complain, progress};

pub fn run(arguments: &Check, output: &Output) -> Result<Status, Failure> {
    let mut skipped = Skipped::default();
    let inputs = collect_inputs(arguments, &mut skipped)?;
    let is_kept = |(input, outcome): &(&Input, Outcome)| {
        outcome.as_ref().err().is_none_or(|error| !skipped.try_skip(input, error))
    };
    let (inputs, mut outcomes): (Vec<_>, Vec<_>) =
        inputs.iter().zip(check_all(&inputs, arguments.search)).filter(is_kept).unzip();
    filter_reports(arguments, &inputs, &mut outcomes)?;

    let read = inputs.iter().zip(&outcomes).flat_map(|(input, outcome)| {
        input.list_protected(outcome.as_ref().ok().map(Report::model))
    });
    let baselines = arguments.baseline.iter().chain(&arguments.write_baseline).cloned();
    let protected = read.chain(baselines).collect_vec();
    let write =
        |out: &mut dyn std::io::Write| write_reports(&outcomes, arguments.output_format, out);
    match arguments.output_format {
        // These say nothing about an unreadable file, and would replace a report with nothing.
        ReportFormat::Text | ReportFormat::Concise | ReportFormat::Plantuml
            if !outcomes.is_empty() && outcomes.iter().all(Result::is_err) => {}
        ReportFormat::Text => output.write_styled(&protected, write)?,
        ReportFormat::Plantuml => output.write_as(Content::Diagram, &protected, write)?,
        _ => output.write(&protected, write)?,
    }
    outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .for_each(|error| complain("error", error));
    skipped.format_summary().inspect(|summary| complain("note", summary));
    if !arguments.skip_other_files
        && outcomes.iter().all(|outcome| outcome.as_ref().is_ok_and(Report::is_empty))
    {
        let paths: Vec<_> = arguments.paths.iter().map(|path| path.to_string_lossy()).collect();
        let lack = if outcomes.is_empty() { "no model" } else { "no class or behaviour" };
        return Err(format!("nothing to check: there is {lack} in {}", paths.join(", ")).into());
    }
    let status = inputs
        .iter()
        .zip(&outcomes)
        .map(|(input, outcome)| get_status(outcome, &input.settings))
        .max();
    // The process is about to end, and freeing a large model takes time.
    std::mem::forget(outcomes);
    Ok(status.unwrap_or(Status::Passed))
}

fn collect_inputs(arguments: &Check, skipped: &mut Skipped) -> Result<Vec<Input>, Failure> {
    let (mut inputs, mut invariants) = (Vec::new(), Vec::new());
    for path in &arguments.paths {
        let is_ocl = has_extension(path, &["ocl"]);
        let dependents =
            if arguments.skip_other_files { find_dependents(path, is_ocl) } else { Vec::new() };
        if dependents.is_empty() && is_ocl {
            invariants.push(path.clone());
            continue;
        }
        for path in dependents.iter().chain(dependents.is_empty().then_some(path)) {
            inputs.extend(find_inputs(path, arguments, skipped)?);
        }
    }
    for Input { settings, is_optional, .. } in &mut inputs {
        *is_optional |= arguments.skip_other_files;
        settings.ocl.extend(invariants.iter().cloned());
        if let Some(selected) = &arguments.select {
            settings.ignore.retain(|rule| !selected.contains(rule));
            settings.select = Some(selected.clone());
        }
        settings.ignore.extend(&arguments.ignore);
        settings.deny_warnings |= arguments.deny_warnings;
    }
    let get_identity = |input: &Input| {
        input.path.components().filter(|part| part.as_os_str() != ".").collect::<PathBuf>()
    };
    Ok(inputs.into_iter().unique_by(get_identity).collect())
}

/// What must be checked when a hook names a changed file of settings or of invariants.
fn find_dependents(path: &Path, is_ocl: bool) -> Vec<PathBuf> {
    let directory = path.parent().filter(|parent| !parent.is_empty()).unwrap_or(Path::new("."));
    if path.file_name().is_some_and(|name| name == Settings::FILE_NAME) {
        return vec![directory.into()];
    }
    let siblings = directory
        .read_dir()
        .into_iter()
        .filter(|_| is_ocl)
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let is_model = |sibling: &PathBuf| is_model_path(sibling) || has_extension(sibling, &["xml"]);
    siblings
        .filter(|sibling| sibling.file_stem() == path.file_stem())
        .filter(is_model)
        .sorted()
        .collect()
}

fn check_all(inputs: &[Input], search: SearchOptions) -> Vec<Outcome> {
    let check = |input: &Input, companions| {
        let mut report = input.read_with(companions)?.check_with(input.timeout, search);
        input.settings.apply(&mut report);
        Ok(report)
    };
    if let [only] = inputs {
        return vec![progress::during(&only.path, || check(only, Vec::new()))];
    }
    let done_count = AtomicUsize::new(0);
    let check_alone = |input| {
        let outcome = check(input, Vec::new());
        done_count.fetch_add(1, Relaxed);
        outcome
    };
    progress::showing(
        || format!("{} of {} files", done_count.load(Relaxed), inputs.len()),
        || {
            let mut outcomes: Vec<Outcome> = inputs.par_iter().map(check_alone).collect();
            let models = outcomes.iter().map(|outcome| outcome.as_ref().ok().map(Report::model));
            let companions = find_companions(&models.collect_vec());
            let joined = outcomes
                .par_iter_mut()
                .zip(inputs)
                .zip(companions)
                .filter(|(_, paths)| !paths.is_empty());
            joined.for_each(|((outcome, input), companions)| *outcome = check(input, companions));
            outcomes
        },
    )
}

/// Leaves the findings that the package, the settings and the baselines do not account for.
fn filter_reports(
    arguments: &Check,
    inputs: &[&Input],
    outcomes: &mut [Outcome],
) -> Result<(), Failure> {
    let is_complete = !outcomes.is_empty() && outcomes.iter().all(Result::is_ok);
    let readable = inputs
        .iter()
        .zip(outcomes)
        .filter_map(|(&input, outcome)| Some((input, outcome.as_mut().ok()?)));
    let (inputs, mut reports): (Vec<&Input>, Vec<&mut Report>) = readable.unzip();
    if let Some(package) = &arguments.package
        && !reports.is_empty()
        && !reports.iter_mut().fold(false, |is_found, report| report.narrow_to(package) | is_found)
    {
        return Err(format!("no model has a package `{package}`").into());
    }
    report_shared_findings_once(&mut reports);

    let mut recorded = arguments
        .write_baseline
        .as_ref()
        .filter(|_| is_complete)
        .map(|path| (path, Baseline::default().stored_at(path)));
    if arguments.write_baseline.is_some() && !is_complete {
        complain("warning", &"the baseline is not written, because not every model could be read");
    }
    let mut baselines = BTreeMap::new();
    for (input, report) in inputs.iter().zip(&mut reports) {
        let path = arguments
            .baseline
            .as_ref()
            .or(input.settings.baseline.as_ref())
            .filter(|_| arguments.write_baseline.is_none());
        if let Some(path) = path.filter(|path| !baselines.contains_key(path)) {
            baselines.insert(path, parse(path, Baseline::parse)?.stored_at(path));
        }
        report.filter_findings(input.timeout, |report| {
            input.settings.filter(report);
            arguments.package.as_ref().inspect(|package| _ = report.narrow_to(package));
            if let Some((_, baseline)) = &mut recorded {
                baseline.record(report);
                report.withhold_all();
            } else if let Some(baseline) = path.and_then(|path| baselines.get_mut(path)) {
                baseline.excuse(report);
            }
        });
    }
    for (rule, message) in baselines.values().flat_map(Baseline::stale) {
        complain("note", &format!("a finding in the baseline did not occur: [{rule}] {message}"));
    }
    if let Some((path, baseline)) = recorded {
        let sources = inputs
            .iter()
            .zip(&reports)
            .flat_map(|(input, report)| input.list_sources(Some(report.model())));
        let output = Output { path: Some(path.clone()), color: clap::ColorChoice::Never };
        output.write(&sources.collect_vec(), |out| baseline.write(out))?;
    }
    for group in inputs
        .into_iter()
        .zip(reports)
        .into_group_map_by(|(input, _)| &input.settings_file)
        .into_values()
    {
        let (inputs, mut reports): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        report_unused_suppressions(&inputs[0].settings, &mut reports);
    }
    Ok(())
}

fn get_status(outcome: &Outcome, settings: &Settings) -> Status {
    let failing = if settings.deny_warnings { Severity::Warning } else { Severity::Error };
    match outcome {
        Err(_) => Status::NotRun,
        Ok(report) if report.findings.iter().any(|finding| finding.severity <= failing) => {
            Status::Faulty
        }
        Ok(report) => Status::undecided_if(report.has_unaccepted_undecided(), settings),
    }
}
