//! Any bytes get an answer or a refusal. The content picks the reader, so this reaches them all.

#![no_main]

use std::io::sink;
use std::time::Duration;

use uclaont::{DiagramFormat, Model, ReadOptions, ReportFormat, write_reports};

const TIMEOUT: Duration = Duration::from_secs(1);

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(model) = Model::from_reader(bytes, "fuzzed", &ReadOptions::default()) else { return };
    for format in [DiagramFormat::Text, DiagramFormat::Plantuml, DiagramFormat::Svg] {
        model.show(format, &mut sink()).unwrap();
    }
    model.export(None, TIMEOUT, sink()).unwrap();
    if let Ok(scenarios) = model.scenarios(&Default::default(), TIMEOUT) {
        scenarios.write(uclaont::ScenarioFormat::Html, &mut sink()).unwrap();
    }
    if let Ok(simulation) = model.simulate(&Default::default()) {
        simulation.write(uclaont::TraceFormat::Html, &mut sink()).unwrap();
    }
    write_reports(&[Ok(model.check(TIMEOUT))], ReportFormat::Html, &mut sink()).unwrap();
});
