//! The files to read, and the settings that hold for each.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use uclaont::{DEFAULT_TIMEOUT, Model, ReadError, ReadOptions, Settings, resolve_parent};

use super::Failure;
use super::arguments::Reading;

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    pub settings: Settings,
    pub settings_file: Option<PathBuf>,
    pub timeout: Duration,
    /// It need not be a model, as when it was found in a directory.
    pub is_optional: bool,
}

impl Input {
    /// Flags take precedence over the nearest `uclaont.toml`.
    pub fn new(path: PathBuf, reading: &Reading) -> Result<Self, Failure> {
        let find_nearest = || {
            let start =
                if path.is_dir() { path.canonicalize().ok()? } else { resolve_parent(&path) };
            start
                .ancestors()
                .map(|directory| directory.join(Settings::FILE_NAME))
                .find(|file| file.is_file())
        };
        let settings_file = reading.config.clone().or_else(find_nearest);
        let mut settings =
            settings_file.as_deref().map_or_else(|| Ok(Settings::default()), read_settings)?;
        settings.unstated_bounds = reading.unstated_bounds.or(settings.unstated_bounds);
        settings.classification = reading.classification.or(settings.classification);
        settings.xor = reading.xor.or(settings.xor);
        settings.allow_undecided |= reading.allow_undecided;
        settings.map.extend(reading.map.iter().cloned());
        settings.ocl.extend(reading.ocl.iter().cloned());
        let timeout = reading
            .timeout
            .or(settings.timeout)
            .map_or(Ok(DEFAULT_TIMEOUT), Duration::try_from_secs_f64);
        Ok(Self {
            path,
            settings,
            settings_file,
            timeout: timeout.map_err(|_| "the timeout must be a number of seconds, not below 0")?,
            is_optional: false,
        })
    }

    /// The files that no output may replace, apart from the baseline.
    pub fn list_sources(&self, model: Option<&Model>) -> Vec<PathBuf> {
        let own =
            [&self.path].into_iter().chain(&self.settings_file).chain(&self.settings.ocl).cloned();
        own.chain(model.into_iter().flat_map(Model::input_paths).map(PathBuf::from)).collect()
    }

    /// The files that no result may replace.
    pub fn list_protected(&self, model: Option<&Model>) -> Vec<PathBuf> {
        self.list_sources(model).into_iter().chain(self.settings.baseline.clone()).collect()
    }

    pub fn read(&self) -> Result<Model, ReadError> {
        self.read_with(Vec::new())
    }

    pub fn read_with(&self, companions: Vec<PathBuf>) -> Result<Model, ReadError> {
        let options = ReadOptions { companions, ..self.settings.read_options() };
        if self.path == Path::new("-") {
            Model::from_reader(std::io::stdin().lock(), "<stdin>", &options)
        } else {
            Model::read(&self.path, &options)
        }
    }
}

fn read_settings(path: &Path) -> Result<Settings, Failure> {
    parse(path, |text| {
        Settings::parse(text, path.parent().unwrap_or(Path::new(""))).map_err(|message| {
            // A link may lead to any file, whose keys and values must not be printed.
            let is_link =
                path.canonicalize().is_ok_and(|real| real.file_name() != path.file_name());
            if is_link {
                "it links to a file that does not hold valid settings".into()
            } else {
                message
            }
        })
    })
}

/// Reads a file of settings, and names it in any error.
pub fn parse<T>(path: &Path, parser: impl FnOnce(&str) -> Result<T, String>) -> Result<T, Failure> {
    let parsed =
        fs::read_to_string(path).map_err(|error| error.to_string()).and_then(|text| parser(&text));
    parsed.map_err(|error| format!("{}: {error}", path.display()).into())
}
