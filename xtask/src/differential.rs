//! Has rustc check the resolver on real crates.
//!
//! Each line of `differential/types.txt` becomes a type alias in a scratch package. The resolver
//! gives each a key and a spelling, and those claims become code that compiles only if they hold.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};
use spicekit_source::syntax::ItemKind;
use spicekit_source::{Cancellation, Overlays, Program, Selection, Summaries, Type, Workspace};

const PROOF_TOOLS: &str = "
trait Is<T: ?Sized> {}
impl<T: ?Sized> Is<T> for T {}
fn same<A: ?Sized + Is<B>, B: ?Sized>() {}
trait Key<const I: usize> {}
fn one<T: ?Sized + Key<I>, const I: usize>() {}
";

/// What the resolver says of one line.
struct Claim {
    key: Type,
    spelling: String,
}

pub(crate) fn run() -> Result<()> {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    let (inputs, scratch) = (
        xtask.join("differential"),
        xtask.with_file_name("target").join("differential"),
    );
    let list = fs::read_to_string(inputs.join("types.txt"))?;
    let types: Vec<&str> = list
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .collect();

    fs::create_dir_all(scratch.join("src"))?;
    for name in ["Cargo.toml", "Cargo.lock"] {
        fs::copy(inputs.join(name), scratch.join(name))?;
    }
    let mut aliases = String::from("#![allow(warnings)]\nextern crate alloc;\n");
    for (index, ty) in types.iter().enumerate() {
        writeln!(aliases, "type T{index} = {ty};")?;
    }
    require(
        check(&scratch, &aliases)?,
        "the list itself does not compile",
    )?;

    let claims = resolve(&scratch, &types)?;
    let mut classes: BTreeMap<&Type, Vec<usize>> = BTreeMap::new();
    for (index, claim) in claims.iter().enumerate() {
        classes.entry(&claim.key).or_default().push(index);
    }
    // An opaque key claims no inequality.
    let distinct: Vec<usize> = classes
        .iter()
        .filter(|(key, _)| !key.is_opaque())
        .map(|(_, class)| class[0])
        .collect();
    let equal: Vec<(usize, usize)> = classes
        .values()
        .flat_map(|class| class[1..].iter().map(|&other| (class[0], other)))
        .collect();

    let mut source = aliases.clone() + &inequalities(&distinct, &types)? + "fn equalities() {\n";
    for &(left, right) in &equal {
        writeln!(
            source,
            "    same::<T{left}, T{right}>(); // {} is {}",
            types[left], types[right]
        )?;
    }
    for (index, claim) in claims.iter().enumerate() {
        writeln!(
            source,
            "    same::<T{index}, {}>(); // {}",
            claim.spelling, types[index]
        )?;
    }
    require(
        check(&scratch, &(source + "}\n"))?,
        "rustc refutes the resolver",
    )?;

    let &(left, right) = equal.first().context("no two listed types are equal")?;
    let control = check(
        &scratch,
        &(aliases + &inequalities(&[left, right], &types)?),
    )?;
    ensure!(
        !control.status.success(),
        "the proof of inequality accepts two equal types"
    );

    let opaque: Vec<&str> = claims
        .iter()
        .zip(&types)
        .filter(|(claim, _)| claim.key.is_opaque())
        .map(|(_, ty)| *ty)
        .collect();
    println!(
        "rustc confirmed {} spellings, {} equalities, and that {} types all differ",
        claims.len(),
        equal.len(),
        distinct.len()
    );
    println!(
        "{} of {} stay opaque ({:.2}%)",
        opaque.len(),
        types.len(),
        100.0 * opaque.len() as f64 / types.len() as f64
    );
    opaque.iter().for_each(|ty| println!("  {ty}"));
    Ok(())
}

fn resolve(scratch: &Path, types: &[&str]) -> Result<Vec<Claim>> {
    let cancellation = Cancellation::new();
    let selection = Selection {
        directory: scratch.to_owned(),
        ..Selection::default()
    };
    let graph = Workspace::load_all(&selection, &cancellation)?
        .members
        .pop()
        .context("no package is selected")?;
    let library = graph.library().context("the package has no library")?;
    let program = Program::load(
        graph,
        &Overlays::default(),
        &Summaries::default(),
        None,
        &cancellation,
    )?;
    let aliases = program
        .items(program.root(library))
        .iter()
        .filter_map(|&item| match &program.item(item).kind {
            ItemKind::Alias(written) => Some((item, written)),
            _ => None,
        });
    let (mut claims, mut failures) = (Vec::new(), String::new());
    for ((item, written), ty) in aliases.zip(types) {
        let claim = || -> Result<Claim> {
            let key = program.resolve_type(item, written)?;
            Ok(Claim {
                spelling: program.spell(&key, library)?,
                key,
            })
        };
        match claim() {
            Ok(claim) => claims.push(claim),
            Err(error) => writeln!(failures, "  {ty}: {error}")?,
        }
    }
    ensure!(
        claims.len() == types.len(),
        "some types have no key or no spelling:\n{failures}"
    );
    Ok(claims)
}

/// If two of the types are one, it has two keys and rustc cannot infer which is meant.
fn inequalities(distinct: &[usize], types: &[&str]) -> Result<String> {
    let mut source = PROOF_TOOLS.to_owned();
    for &index in distinct {
        writeln!(source, "impl Key<{index}> for T{index} {{}}")?;
        writeln!(
            source,
            "fn differs_{index}() {{ one::<T{index}, _>(); }} // {}",
            types[index]
        )?;
    }
    Ok(source)
}

fn check(scratch: &Path, source: &str) -> Result<Output> {
    fs::write(scratch.join("src/lib.rs"), source)?;
    let mut cargo = Command::new(crate::cargo_program());
    cargo
        .args(["check", "--locked", "--quiet", "--target-dir", "target"])
        .current_dir(scratch);
    cargo.output().context("cannot run cargo")
}

fn require(output: Output, failure: &str) -> Result<()> {
    if !output.status.success() {
        bail!("{failure}:\n{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(())
}
