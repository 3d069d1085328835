//! Joins exports of one Enterprise Architect project, which refer to each other's classes by id alone.

use std::path::PathBuf;

use itertools::Itertools;

use crate::graph::reachable;
use crate::model::{ClassifierKind, Model};

/// For each model of a run: the other files that define what it uses, for [`super::ReadOptions::companions`].
///
/// An id that several files define, as two versions of one export do, joins none of them.
pub fn find_companions(models: &[Option<&Model>]) -> Vec<Vec<PathBuf>> {
    let readable =
        || models.iter().enumerate().filter_map(|(index, model)| Some((index, (*model)?)));
    let definers = std::cell::LazyCell::new(|| {
        let definitions = readable().flat_map(|(index, model)| {
            let defined =
                model.classifiers.values().filter(|class| class.kind != ClassifierKind::Other);
            defined
                .filter(|class| class.label.place.file == 0)
                .map(move |class| (&model[class.label.id], index))
        });
        definitions.into_group_map()
    });
    let list_providers = |model: &Option<&Model>| {
        let ids = model.iter().flat_map(|model| model.external_ids.iter().map(|&id| &model[id]));
        ids.filter_map(|id| definers.get(id)?.iter().copied().exactly_one().ok())
            .unique()
            .collect_vec()
    };
    let providers = models.iter().map(list_providers).collect_vec();
    let list_companions = |index| {
        let others =
            reachable([index], |user: usize| providers[user].iter().copied()).into_iter().skip(1);
        others.filter_map(|other| Some(models[other]?.files[0].path.clone())).collect()
    };
    (0..models.len()).map(list_companions).collect()
}
