//! What can be typed.

use std::path::PathBuf;

use clap::{Args, ColorChoice, Parser, Subcommand, ValueEnum};
use uclaont::{
    Classification, DiagramFormat, InstanceOptions, ReportFormat, Rule, ScenarioFormat,
    ScenarioOptions, SearchOptions, SimulationOptions, TraceFormat, UnstatedBounds, XorSemantics,
};

const EXIT_STATUS: &str = "Exit status, the first that applies:
  2  a file could not be read, there was nothing to check, or the call was wrong
  1  a finding is an error
  3  something is undecided, and `--allow-undecided` is not given
  0  none of these";

#[derive(Parser)]
#[command(version, about, after_help = EXIT_STATUS)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    /// Write to this file, which is replaced only once the new one is complete
    #[arg(short, long, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// When to colour text; `auto` respects NO_COLOR
    #[arg(long, global = true, default_value = "auto", value_name = "WHEN")]
    pub color: ColorChoice,
}

#[derive(Subcommand)]
pub enum Command {
    /// Verify every class model, activity and state machine in some files or folders
    Check(Check),
    /// Write a model's ontology as OWL 2 DL in Turtle
    Export {
        /// The model, or `-` for standard input
        file: PathBuf,
        /// What every IRI starts with [default: a URN made from the model's name]
        #[arg(long, value_name = "IRI")]
        base_iri: Option<String>,
        #[command(flatten)]
        reading: Reading,
    },
    /// Print or draw a model as it was read
    Show {
        /// The model, or `-` for standard input
        file: PathBuf,
        /// How to write it
        #[arg(long, default_value = "text", value_name = "FORMAT")]
        output_format: DiagramFormat,
        #[command(flatten)]
        reading: Reading,
    },
    /// Build a small valid object diagram
    Instance(Instance),
    /// List test scenarios for the activities
    Scenarios {
        /// The model, or `-` for standard input
        file: PathBuf,
        #[command(flatten)]
        options: ScenarioOptions,
        /// How to write them
        #[arg(long, default_value = "text", value_name = "FORMAT")]
        output_format: ScenarioFormat,
        #[command(flatten)]
        reading: Reading,
    },
    /// Run the state machines, by chance or by a list of events
    Simulate {
        /// The model, or `-` for standard input
        file: PathBuf,
        #[command(flatten)]
        options: SimulationOptions,
        /// How to write the runs
        #[arg(long, default_value = "text", value_name = "FORMAT")]
        output_format: TraceFormat,
        #[command(flatten)]
        reading: Reading,
    },
    /// Generate a model from templates
    Generate(Generate),
    /// Run the paper's benchmark and print its tables
    Bench {
        /// How to write them
        #[arg(long, default_value = "text", value_name = "FORMAT")]
        output_format: TableFormat,
    },
    /// List the rules, or explain one with an example
    Rule {
        /// The rule to explain
        #[arg(value_parser = Rule::named)]
        name: Option<&'static Rule>,
        /// How to write them
        #[arg(long, default_value = "text", value_name = "FORMAT")]
        output_format: TableFormat,
    },
    /// Write the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man page
    Man,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    Text,
    Json,
}

#[derive(Args)]
pub struct Check {
    /// Files and folders, or `-` for standard input
    #[arg(default_value = ".", value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// How to write the reports
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    pub output_format: ReportFormat,
    /// Report only these rules; `textbook` turns on all, those that are off by default too
    #[arg(long, value_delimiter = ',', value_parser = Rule::selected, value_name = "RULES")]
    pub select: Option<Vec<&'static Rule>>,
    /// Do not report these rules
    #[arg(long, value_delimiter = ',', value_parser = Rule::named, value_name = "RULES")]
    pub ignore: Vec<&'static Rule>,
    /// Report on this package alone
    #[arg(long, value_name = "NAME")]
    pub package: Option<String>,
    /// Skip the files and directories that match this pattern, written as in .gitignore
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Skip named files that are not models, and pass if there is nothing to check
    #[arg(long)]
    pub skip_other_files: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Do not report the findings in this file
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Accept today's findings by writing them to this file
    #[arg(long, value_name = "FILE", conflicts_with = "baseline")]
    pub write_baseline: Option<PathBuf>,
    #[command(flatten)]
    pub search: SearchOptions,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
pub struct Generate {
    /// A file, or one of structured-process, statechart, railway, rbac and class-model
    pub template: PathBuf,
    /// The number of elements, or for class-model of classes, which is met within 5%
    #[arg(long, value_name = "N", required_unless_present = "show")]
    pub size: Option<u64>,
    /// What the random choices start from
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub seed: u64,
    /// Plant this many faults, and list them in FILE.faults.json, or without -o on standard error
    #[arg(long, default_value_t = 0, value_name = "N")]
    pub faults: u32,
    /// Print this instead of a model
    #[arg(long, value_name = "WHAT", conflicts_with = "size")]
    pub show: Option<Source>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Source {
    /// The templates' text
    Template,
    /// The built-in metamodel that they use
    Metamodel,
    /// Their wrapper metamodel, as PlantUML
    Wrapper,
}

#[derive(Args)]
pub struct Instance {
    /// The model, or `-` for standard input
    pub file: PathBuf,
    /// Populate this class and what it needs, not the whole model
    #[arg(long, value_name = "NAME")]
    pub class: Option<String>,
    /// Past this many objects, print only how many each class has
    #[arg(long, default_value_t = InstanceOptions::default().max_objects, value_name = "N")]
    pub max_objects: usize,
    /// How to write it
    #[arg(long, default_value = "text", value_name = "FORMAT")]
    pub output_format: DiagramFormat,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(Args)]
#[command(next_help_heading = "Reading and reasoning")]
pub struct Reading {
    /// What a multiplicity means when the file states neither bound [default: as in its tool]
    #[arg(long, value_name = "MEANING")]
    pub unstated_bounds: Option<UnstatedBounds>,
    /// How many most specific classes an object may have [default: single for Ecore and USE, else multiple]
    #[arg(long, value_name = "HOW")]
    pub classification: Option<Classification>,
    /// How many alternatives of an {xor} an object uses [default: exactly-one]
    #[arg(long, value_name = "HOW")]
    pub xor: Option<XorSemantics>,
    /// Exit with 0, not 3, if something is undecided
    #[arg(long)]
    pub allow_undecided: bool,
    /// Look in a folder for references that start with a prefix, such as pathmap://LIBRARY/
    #[arg(long, value_parser = mapping, value_name = "PREFIX=DIR")]
    pub map: Vec<(String, PathBuf)>,
    /// Also hold the model to the OCL invariants in this file
    #[arg(long, value_name = "FILE")]
    pub ocl: Vec<PathBuf>,
    /// Seconds of reasoning for each model, after which the rest is undecided [default: 60]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// Use these settings, not the nearest uclaont.toml
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

fn mapping(text: &str) -> Result<(String, PathBuf), String> {
    let (prefix, folder) = text.rsplit_once('=').ok_or("it must have the form PREFIX=DIR")?;
    let folder = PathBuf::from(folder);
    if folder.is_dir() {
        Ok((prefix.into(), folder))
    } else {
        Err(format!("`{}` is not a folder", folder.display()))
    }
}
