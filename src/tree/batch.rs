//! From a patch's keys, which may be dot paths, to the members that are applied and verified together.

use std::collections::HashMap;

use super::layout::{Group, Kind, Shape, Syntax};
use super::value::Patch;

/// Takes the props that are to be applied together.
///
/// Outside JSON each is verified on its own, so that a bad one spoils no other. In JSON none can be bad, so a batch
/// ends only where it would patch a member twice, and in an array not even then: indexes mean the array as it was.
pub fn next_batch(props: &mut Vec<(String, Patch)>, kind: Kind, group: &Group) -> Vec<(String, Patch)> {
    let (mut batch, mut places, mut taken) = (Vec::<(String, Patch)>::new(), HashMap::<String, usize>::new(), 0);
    for (key, patch) in props.iter().take(if kind == Kind::Json { usize::MAX } else { 1 }) {
        let (key, patch) = follow_path(Some(group), key, patch.clone());
        match places.get(&key) {
            Some(_) if group.syntax != Syntax::Array => break,
            Some(&place) => merge(&mut batch[place].1, patch),
            None => {
                places.insert(key.clone(), batch.len());
                batch.push((key, patch));
            }
        }
        taken += 1;
    }
    props.drain(..taken);
    batch
}

/// Joins two patches of one value. Unless both lead into it, the later one wins.
fn merge(earlier: &mut Patch, later: Patch) {
    match (earlier, later) {
        (Patch::Within(members), Patch::Within(more)) => {
            for (key, patch) in more {
                match members.iter_mut().find(|(known, _)| *known == key) {
                    Some((_, member)) => merge(member, patch),
                    None => members.push((key, patch)),
                }
            }
        }
        (earlier, later) => *earlier = later,
    }
}

/// Reads a top-level key as a dot path, unless the group has that very key. `a[0].b` is `a.0.b`.
fn follow_path(group: Option<&Group>, key: &str, patch: Patch) -> (String, Patch) {
    let is_whole = |group: &Group| group.syntax == Syntax::Declarations || group.find(key).is_some();
    if group.is_some_and(is_whole) || !key.contains(['.', '[']) {
        return (key.to_owned(), patch);
    }
    let key = key.replace('[', ".").replace(']', "");
    let key = key.trim_start_matches('.');
    let splits = || key.match_indices('.').map(|(at, _)| (&key[..at], &key[at + 1..]));
    let known =
        splits().rev().find_map(|(head, rest)| Some((head, rest, &group?.entries[group?.find(head)?].slot.shape)));
    let (head, rest, inner) = match (known, splits().next()) {
        (Some((head, rest, Shape::Group(inner))), _) => (head, rest, Some(inner)),
        (Some((head, rest, _)), _) | (None, Some((head, rest))) => (head, rest, None),
        (None, None) => return (key.to_owned(), patch),
    };
    (head.to_owned(), Patch::Within(vec![follow_path(inner, rest, patch)]))
}
