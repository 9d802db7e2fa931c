//! The layers of `docs/architecture.md` hold: among the crates, and among each crate's files.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// Each may use only those before it.
const CRATES: [&str; 12] = [
    "ls-core",
    "ls-kernels",
    "ls-quantify",
    "ls-auto",
    "ls-decide",
    "ls-analyze",
    "ls-monitor",
    "ls-adapt",
    "ls-eval",
    "ls-io",
    "ls-cli",
    "ls-python",
];

type Module = Vec<String>;

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").join(name)
}

/// The code of each module under a folder, without its comments and unit tests.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Module, String>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let is_parent = ["lib", "main", "mod"].contains(&name.as_str());
        let module: Module = parent.iter().cloned().chain((!is_parent).then_some(name)).collect();
        if path.is_dir() {
            read_modules(&path, &module, modules);
            continue;
        }
        let text = read_to_string(path).unwrap();
        let code = text.split("#[cfg(test)]\nmod ").next().unwrap().lines();
        let code: Vec<&str> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        modules.insert(module, code.join("\n"));
    }
}

/// The paths in some code that start at `crate` or `super`, with one level of braces spread out.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let mut paths = Vec::new();
    for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
        // An exported macro names its own crate's items for the crates that use it.
        if code[..start].ends_with('$') {
            continue;
        }
        let is_path = |c: char| c.is_alphanumeric() || c == '_' || c == ':';
        let rest = &code[start..];
        let (stem, rest) = rest.split_at(rest.find(|c| !is_path(c)).unwrap_or(rest.len()));
        let leaves = rest
            .strip_prefix('{')
            .filter(|_| stem.ends_with("::"))
            .map_or("", |rest| rest.split('}').next().unwrap());
        for leaf in
            leaves.split(',').map(str::trim).filter(|leaf| !leaf.is_empty() || leaves.is_empty())
        {
            paths.push(
                stem.split("::").chain(leaf.split("::")).filter(|part| !part.is_empty()).collect(),
            );
        }
    }
    paths
}

/// A chain of imports that returns to its start, if there is one. A module imports its children.
fn circle(modules: &BTreeMap<Module, String>) -> Option<Vec<Module>> {
    let mut imports: BTreeMap<&Module, BTreeSet<Module>> = BTreeMap::new();
    for (module, code) in modules {
        let children = modules
            .keys()
            .filter(|other| other.split_last().is_some_and(|(_, parent)| parent == module));
        let mut targets: BTreeSet<Module> = children.cloned().collect();
        for path in paths(code) {
            let mut target = module.clone();
            for part in path {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    _ => target.push(part.to_owned()),
                }
            }
            while !modules.contains_key(&target) {
                target.pop();
            }
            targets.insert(target);
        }
        targets.remove(module);
        imports.insert(module, targets);
    }
    // Peel off modules whose imports have all gone. What stays is a circle, or leads to one.
    while let Some(leaf) = imports
        .iter()
        .find(|(_, targets)| targets.iter().all(|target| !imports.contains_key(target)))
        .map(|(module, _)| *module)
    {
        imports.remove(leaf);
    }
    let mut chain = vec![(*imports.keys().next()?).clone()];
    while !chain[..chain.len() - 1].contains(&chain[chain.len() - 1]) {
        let targets = &imports[&chain[chain.len() - 1]];
        chain.push(targets.iter().find(|target| imports.contains_key(target))?.clone());
    }
    Some(chain)
}

#[test]
fn no_crate_has_an_import_circle() {
    for name in CRATES {
        let mut modules = BTreeMap::new();
        read_modules(&folder(name).join("src"), &[], &mut modules);
        assert_eq!(circle(&modules), None, "{name}");
    }
}

#[test]
fn the_search_finds_a_circle() {
    for (a, b) in [
        ("use crate::b::B;", "use super::a::{A, C};"),
        ("", "fn f() -> crate::Error {}"),
        ("use crate::{Error, b};", ""),
    ] {
        let modules = [(vec![], ""), (vec!["a".to_owned()], a), (vec!["b".to_owned()], b)];
        assert!(circle(&modules.map(|(module, code)| (module, code.to_owned())).into()).is_some());
    }
}

#[test]
fn each_crate_uses_only_those_above_it() {
    assert_eq!(folder("").read_dir().unwrap().count(), CRATES.len());
    for (position, name) in CRATES.into_iter().enumerate() {
        let manifest = read_to_string(folder(name).join("Cargo.toml")).unwrap();
        for below in &CRATES[position + 1..] {
            assert!(!manifest.lines().any(|line| line.starts_with(below)), "{name} uses {below}");
        }
    }
}

#[test]
fn no_library_names_a_flag() {
    for name in CRATES.into_iter().filter(|name| *name != "ls-cli") {
        let mut modules = BTreeMap::new();
        read_modules(&folder(name).join("src"), &[], &mut modules);
        for (module, code) in modules {
            let is_flag = |rest: &str| rest.starts_with(|c: char| c.is_ascii_lowercase());
            assert!(!code.split("--").skip(1).any(is_flag), "{name}: {module:?}");
        }
    }
}
