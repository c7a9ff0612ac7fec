//! The variables under which a conda environment runs its own packages.

use std::path::Path;

use super::probe::Probe;
use crate::worker::variables::Variables;

/// It prints the variables that the packages' activation scripts leave.
const ACTIVATE: &str = r#"for script in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    [ -e "$script" ] && . "$script" >&2
done
exec env -0"#;
const SET_BY_BASH: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

/// What the environment of `python` adds to the `variables` of its worker, or changes in them.
/// None if its activation fails.
pub fn activation(python: &Path, variables: &Variables, probe: Probe) -> Option<Variables> {
    let Some(prefix) = python.ancestors().nth(2).filter(|it| it.join("conda-meta").is_dir()) else {
        return Some(Variables::new());
    };
    // Unlike a virtual environment, conda's would put the packages in the user's home first.
    let mut own = vec![("CONDA_PREFIX", prefix.to_str()?), ("PYTHONNOUSERSITE", "1")];
    if prefix.join("bin/R").exists() {
        own.extend([("R_LIBS_USER", "NULL"), ("R_ENVIRON_USER", "/dev/null")]);
    }
    let mut activated = variables.clone();
    activated.extend(own.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())));
    if prefix.join("etc/conda/activate.d").is_dir() {
        let bash = which::which_in("bash", variables.get("PATH"), "/");
        let command = [bash.as_deref().ok()?.to_str()?, "-c", ACTIVATE];
        let printed = probe.output(&command, activated, vec![prefix.to_owned()], Vec::new())?;
        let pairs = printed.split('\0').filter_map(|entry| entry.split_once('='));
        activated = pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    }
    activated.retain(|name, value| {
        variables.get(name) != Some(value) && !SET_BY_BASH.contains(&name.as_str())
    });
    Some(activated)
}
