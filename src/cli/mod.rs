//! Arguments, files and exit status. Knows only the library's public face.

mod arguments;
mod check;
mod generate;
mod input;
mod output;
mod progress;
mod walk;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use serde_json::json;
use uclaont::{
    Benchmark, DiagramFormat, InstanceError, InstanceOptions, Model, RULES, ReportFormat, Rule,
    Settings, TraceFormat, printable, write_reports,
};

use arguments::{Arguments, Command, Instance, TableFormat};
use input::Input;
use output::{Content, Output};

/// A failure to run.
type Failure = Box<dyn std::error::Error + Send + Sync>;

/// Later ones take precedence.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Passed,
    Undecided,
    Faulty,
    NotRun,
}

impl Status {
    fn undecided_if(is_undecided: bool, settings: &Settings) -> Self {
        if is_undecided && !settings.allow_undecided { Self::Undecided } else { Self::Passed }
    }
}

pub fn run() -> ExitCode {
    let Arguments { command, output, color } = Arguments::parse();
    let status = dispatch(command, &Output { path: output, color }).unwrap_or_else(|failure| {
        complain("error", &failure);
        Status::NotRun
    });
    ExitCode::from(match status {
        Status::Passed => 0,
        Status::Faulty => 1,
        Status::NotRun => 2,
        Status::Undecided => 3,
    })
}

fn complain(level: &str, message: &dyn std::fmt::Display) {
    use std::io::Write;
    let message = message.to_string();
    let lines: Vec<_> = message.lines().map(printable).collect();
    // There is nowhere left to say that this failed.
    _ = writeln!(std::io::stderr(), "{level}: {}", lines.join("\n  "));
}

fn dispatch(command: Command, output: &Output) -> Result<Status, Failure> {
    match command {
        Command::Check(arguments) => return check::run(&arguments, output),
        Command::Instance(arguments) => return instance(arguments, output),
        Command::Export { file, base_iri, reading } => {
            let input = Input::new(file, &reading)?;
            let (model, status) = read_model(&input)?;
            output.write(&input.list_protected(Some(&model)), |out| {
                model.export(base_iri.as_deref(), input.timeout, out)
            })?;
            return Ok(status);
        }
        Command::Show { file, output_format, reading } => {
            let input = Input::new(file, &reading)?;
            let (model, status) = read_model(&input)?;
            let content = Content::diagram_if(output_format == DiagramFormat::Plantuml);
            output.write_as(content, &input.list_protected(Some(&model)), |out| {
                model.show(output_format, out)
            })?;
            return Ok(status);
        }
        Command::Scenarios { file, options, output_format, reading } => {
            let input = Input::new(file, &reading)?;
            let (model, status) = read_model(&input)?;
            let scenarios =
                progress::during(&input.path, || model.scenarios(&options, input.timeout))?;
            output.write(&input.list_protected(Some(&model)), |out| {
                scenarios.write(output_format, out)
            })?;
            return Ok(if scenarios.has_fault() { Status::Faulty } else { status });
        }
        Command::Simulate { file, options, output_format, reading } => {
            let input = Input::new(file, &reading)?;
            let (model, status) = read_model(&input)?;
            let simulation = model.simulate_within(&options, input.timeout)?;
            let content = Content::diagram_if(output_format == TraceFormat::Plantuml);
            output.write_as(content, &input.list_protected(Some(&model)), |out| {
                simulation.write(output_format, out)
            })?;
            return Ok(status.max(Status::undecided_if(simulation.is_timed_out(), &input.settings)));
        }
        Command::Generate(arguments) => generate::run(&arguments, output)?,
        Command::Bench { output_format } => {
            let benchmark = Benchmark::run()?;
            output.write(&[], |out| match output_format {
                TableFormat::Text => write!(out, "{benchmark}"),
                TableFormat::Json => writeln!(out, "{:#}", json!(benchmark)),
            })?;
            return Ok(if benchmark.is_right() { Status::Passed } else { Status::Faulty });
        }
        Command::Completions { shell } => output.write(&[], |out| {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "uclaont", &mut script);
            out.write_all(&script)
        })?,
        Command::Man => output.write(&[], man_page)?,
        Command::Rule { name, output_format } => {
            output.write(&[], |out| rules(name, output_format, out))?
        }
    }
    Ok(Status::Passed)
}

/// Reads a model for a command that has no findings, and warns of what was not read.
fn read_model(input: &Input) -> Result<(Model, Status), Failure> {
    let model = progress::during(&input.path, || input.read())?;
    model.list_read_warnings().for_each(|warning| complain("warning", &warning));
    let status = Status::undecided_if(model.is_read_in_part(), &input.settings);
    Ok((model, status))
}

fn instance(arguments: Instance, output: &Output) -> Result<Status, Failure> {
    let Instance { file, class, max_objects, output_format, reading } = arguments;
    let input = Input::new(file, &reading)?;
    let (model, status) = read_model(&input)?;
    let inputs = &input.list_protected(Some(&model));
    let is_drawing = matches!(output_format, DiagramFormat::Plantuml | DiagramFormat::Svg);
    // Words are no drawing, and must not take the place of one in a file.
    let terminal = Output { path: None, ..*output };
    match progress::during(&input.path, || {
        model.instance(&InstanceOptions { class, max_objects, timeout: input.timeout })
    }) {
        Ok(diagram) if diagram.is_too_large() && is_drawing => {
            terminal.write(&[], |out| diagram.write(DiagramFormat::Text, out))?;
            Ok(Status::NotRun)
        }
        Ok(diagram) => {
            let content = Content::diagram_if(output_format == DiagramFormat::Plantuml);
            output.write_as(content, inputs, |out| diagram.write(output_format, out))?;
            let warning_count =
                diagram.list_unchecked().inspect(|warning| complain("warning", warning)).count();
            Ok(status.max(Status::undecided_if(warning_count > 0, &input.settings)))
        }
        Err(InstanceError::Dead(report)) => {
            let format = if output_format == DiagramFormat::Json {
                ReportFormat::Json
            } else {
                ReportFormat::Text
            };
            let output = if is_drawing { &terminal } else { output };
            output.write_styled(inputs, |out| write_reports(&[Ok(*report)], format, out))?;
            Ok(Status::Faulty)
        }
        Err(undecided @ InstanceError::Undecided(_)) => {
            complain("error", &undecided);
            Ok(Status::Undecided)
        }
        Err(unknown) => Err(unknown.into()),
    }
}

fn rules(
    chosen: Option<&Rule>,
    format: TableFormat,
    out: &mut dyn std::io::Write,
) -> std::io::Result<()> {
    match (chosen, format) {
        (Some(rule), TableFormat::Json) => writeln!(out, "{:#}", json!(rule)),
        (None, TableFormat::Json) => writeln!(out, "{:#}", json!(RULES)),
        (Some(rule), TableFormat::Text) => {
            writeln!(
                out,
                "{} ({}{})\n\n{}\n\nExample: {}\n\nWhat to do: {}",
                rule.name,
                rule.severity.name(),
                if rule.is_default { "" } else { ", off by default" },
                rule.summary,
                rule.example,
                rule.advice
            )
        }
        (None, TableFormat::Text) => RULES.iter().try_for_each(|rule| {
            writeln!(
                out,
                "{:<23}{:<9}{}",
                rule.name,
                if rule.is_default { rule.severity.name() } else { "off" },
                rule.summary
            )
        }),
    }
}

/// One page, with a section for each command.
fn man_page(out: &mut dyn std::io::Write) -> std::io::Result<()> {
    let program = Arguments::command();
    let page = clap_mangen::Man::new(program.clone());
    page.render_title(out)?;
    page.render_name_section(out)?;
    page.render_synopsis_section(out)?;
    page.render_options_section(out)?;
    for command in program.get_subcommands() {
        let (mut section, page) = (Vec::new(), clap_mangen::Man::new(command.clone()));
        page.render_description_section(&mut section)?;
        page.render_options_section(&mut section)?;
        let title = format!(".SH \"COMMAND {}\"", command.get_name());
        write!(
            out,
            "{}",
            String::from_utf8_lossy(&section).replace(".SH ", ".SS ").replacen(
                ".SS DESCRIPTION",
                &title,
                1
            )
        )?;
    }
    page.render_extra_section(out)
}
