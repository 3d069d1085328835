//! Exchanges owners until no object is, however indirectly, its own part.
//!
//! Each channel has an anchor: a link whose owner is of the lowest rank on offer. That owner is a
//! root, or is itself owned through a channel with a lower anchor. Exchanging a cycle's lowest link
//! with its anchor therefore either opens the cycle or leaves one with a lower link.

/// The links of one channel, and which of the two sides has the parts.
pub struct Ownerships<'a> {
    pub pairs: &'a mut Vec<[u32; 2]>,
    pub part: usize,
}

/// `ranks` is by object.
pub fn uproot_cycles(mut channels: Vec<Ownerships>, ranks: &[u32]) {
    // By object: its channel, and its link's place there.
    let mut links: Vec<Option<(usize, usize)>> = vec![None; ranks.len()];
    let mut anchors = Vec::new();
    for (number, Ownerships { pairs, part }) in channels.iter().enumerate() {
        pairs
            .iter()
            .enumerate()
            .for_each(|(place, pair)| links[pair[*part] as usize] = Some((number, place)));
        anchors.push(
            pairs
                .iter()
                .enumerate()
                .map(|(place, pair)| (ranks[pair[1 - part] as usize], place))
                .min()
                .unwrap_or_default(),
        );
    }
    let mut is_rooted = vec![false; ranks.len()];
    // By object: its place in the walk under way.
    let mut visits: Vec<Option<usize>> = vec![None; ranks.len()];
    for start in 0..ranks.len() {
        while !is_rooted[start] {
            let (mut walk, mut object) = (Vec::new(), start);
            let cycle = loop {
                let Some((channel, place)) = links[object].filter(|_| !is_rooted[object]) else {
                    break None;
                };
                if let Some(first) = visits[object] {
                    break Some(first);
                }
                visits[object] = Some(walk.len());
                walk.push((object, channel, place));
                object = channels[channel].pairs[place][1 - channels[channel].part] as usize;
            };
            walk.iter().for_each(|step| visits[step.0] = None);
            match cycle.and_then(|first| walk[first..].iter().min_by_key(|step| anchors[step.1].0))
            {
                Some(&(_, channel, place)) => {
                    let Ownerships { pairs, part } = &mut channels[channel];
                    let anchor = std::mem::replace(&mut anchors[channel].1, place);
                    let owners = (pairs[anchor][1 - *part], pairs[place][1 - *part]);
                    (pairs[place][1 - *part], pairs[anchor][1 - *part]) = owners;
                }
                None => walk
                    .iter()
                    .map(|step| step.0)
                    .chain([start])
                    .for_each(|object| is_rooted[object] = true),
            }
        }
    }
}
