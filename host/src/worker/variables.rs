//! The variables that a worker gets, and no others.

use std::collections::BTreeMap;
use std::env::VarError;
use std::path::{Path, PathBuf};

use crate::manifest::{self, Mistake};

pub type Variables = BTreeMap<String, String>;

/// Taken from the caller without being asked for.
const ALLOWED: [&str; 3] = ["PATH", "HOME", "TZ"];
pub const LOCALE: [&str; 3] = ["LANG", "LC_ALL", "LC_CTYPE"];

/// They select accelerators. Slurm sets the first four for each task.
const DEVICES: [&str; 15] = [
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "GPU_DEVICE_ORDINAL",
    "CUDA_DEVICE_ORDER",
    "CUDA_MPS_PIPE_DIRECTORY",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "HIP_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "ZE_FLAT_DEVICE_HIERARCHY",
    "ONEAPI_DEVICE_SELECTOR",
    "HABANA_VISIBLE_MODULES",
    "NEURON_RT_VISIBLE_CORES",
    "TPU_VISIBLE_CHIPS",
    "JAX_PLATFORMS",
];

/// They list where libraries, packages and toolkits are, as `module load` sets them.
const SEARCH_PATHS: [&str; 29] = [
    "LD_PRELOAD",
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "PKG_CONFIG_PATH",
    "CMAKE_PREFIX_PATH",
    "CUDA_HOME",
    "CUDA_PATH",
    "ROCM_PATH",
    "MKLROOT",
    "OCL_ICD_VENDORS",
    "OCL_ICD_FILENAMES",
    "JAVA_HOME",
    "CLASSPATH",
    "PYTHONPATH",
    "PYTHONHOME",
    "PYTHONUSERBASE",
    "EBPYTHONPREFIXES",
    "R_LIBS",
    "R_LIBS_USER",
    "R_LIBS_SITE",
    "JULIA_DEPOT_PATH",
    "JULIA_LOAD_PATH",
    "JULIA_PROJECT",
    "NODE_PATH",
    "PERL5LIB",
];

/// They select a library, its kernels or a compiler in another way.
const LIBRARIES: [&str; 12] = [
    "CONDA_PREFIX",
    "PYTHONNOUSERSITE",
    "FLEXIBLAS",
    "OPENBLAS_CORETYPE",
    "MKL_THREADING_LAYER",
    "MKL_INTERFACE_LAYER",
    "MKL_ENABLE_INSTRUCTIONS",
    "MKL_CBWR",
    "CC",
    "CXX",
    "FC",
    "RUSTUP_TOOLCHAIN",
];

/// What else a build gets: where tools and networks are, but nothing that changes what is built.
const FOR_TOOLS: [&str; 13] = [
    "TMPDIR",
    "CARGO_HOME",
    "RUSTUP_HOME",
    "CARGO_NET_OFFLINE",
    "CARGO_HTTP_CAINFO",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

const THREAD_COUNTS: [&str; 11] = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "JULIA_NUM_THREADS",
    "GOMAXPROCS",
];

/// The caller's variables that select devices and libraries, apart from those that the worker sets
/// itself. `python` is that of the worker's environment, whose packages none of them may shadow.
pub fn inherited(worker: &manifest::Worker, python: Option<&Path>) -> Variables {
    let has_own_r = python.is_some_and(|python| python.with_file_name("R").exists());
    let is_inherited = |name: &str| {
        let has_own = (name.contains("PYTHON") || name.starts_with("CONDA")) && python.is_some()
            || (name.starts_with("R_") && has_own_r);
        !has_own && !worker.env.contains_key(name) && !worker.pass_env.contains(name)
    };
    let search_paths =
        from_caller(SEARCH_PATHS).map(|(name, value)| (absolute_entries(&name, &value), name));
    let libraries = search_paths.map(|(value, name)| (name, value)).chain(from_caller(LIBRARIES));
    let all = libraries.filter(|(_, value)| !value.is_empty()).chain(devices());
    all.filter(|(name, _)| is_inherited(name)).collect()
}

/// The caller's variables that select devices. An empty one selects none.
pub fn devices() -> Variables {
    from_caller(DEVICES).collect()
}

pub fn without_devices(variables: &Variables) -> Variables {
    variables.clone().into_iter().filter(|(name, _)| !DEVICES.contains(&name.as_str())).collect()
}

/// A worker starts in another folder than its caller. Of `PYTHONPATH` it gets only the folders of
/// installed packages: a project's folder would bypass the copy of the sources.
fn absolute_entries(name: &str, list: &str) -> String {
    let is_wanted = |entry: &&str| name != "PYTHONPATH" || holds_installed_packages(entry.as_ref());
    let entries = list.split(':').filter(is_wanted).map(|entry| {
        // Julia and R give meaning to an empty entry, and to `@` or `~` at the start of one. `.`
        // stays the working folder, or a stale class file beside the manifest would hide a build.
        let is_path = !entry.starts_with(['@', '~'])
            && Path::new(entry) != Path::new(".")
            && Path::new(entry).exists();
        let absolute = std::path::absolute(entry).ok().filter(|_| is_path);
        absolute.map_or(entry.to_owned(), |path| path.to_string_lossy().into_owned())
    });
    entries.collect::<Vec<_>>().join(":")
}

fn holds_installed_packages(folder: &Path) -> bool {
    let mut names = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    ["site-packages", "dist-packages"].iter().any(|name| folder.ends_with(name))
        || names.any(|path| path.extension().is_some_and(|extension| extension == "dist-info"))
}

/// `selecting` are the variables that select its devices and libraries. `python` is that of its
/// environment, and `sdks` the folder of those that the host carries.
pub fn for_worker(
    worker: &manifest::Worker,
    selecting: &Variables,
    python: Option<&Path>,
    threads: usize,
    sdks: &Path,
) -> Variables {
    let sdk = |name: &str| sdks.join(name).to_string_lossy().into_owned();
    let thread_counts = THREAD_COUNTS.map(|name| (name.to_owned(), threads.to_string()));
    let ours = thread_counts.into_iter().chain([("METEWAND_R_SDK".to_owned(), sdk("r"))]);
    let mut variables = declared_over(selecting.clone().into_iter().chain(ours), worker, python);
    variables
        .entry("PYTHONPATH".to_owned())
        .and_modify(|path| *path += &format!(":{}", sdk("python-path")))
        .or_insert(sdk("python-path"));
    variables
}

pub fn for_build(
    worker: &manifest::Worker,
    selecting: &Variables,
    python: Option<&Path>,
) -> Variables {
    declared_over(from_caller(FOR_TOOLS).chain(selecting.clone()), worker, python)
}

/// The absolute paths that the variable `name` lists.
pub fn paths_in(variables: &Variables, name: &str) -> impl Iterator<Item = PathBuf> {
    variables.get(name).into_iter().flat_map(std::env::split_paths).filter(|it| it.is_absolute())
}

/// A mistake for each name in `pass_env` that the caller has no value for.
pub fn unset(worker: &manifest::Worker) -> impl Iterator<Item = Mistake> {
    worker.pass_env.iter().filter_map(|name| {
        let why = match std::env::var(name).err()? {
            VarError::NotPresent => "is not set",
            VarError::NotUnicode(_) => "is not UTF-8",
        };
        let mistake = worker.key.join("pass_env").mistake(format!("the variable `{name}` {why}"));
        let is_inherited = [&DEVICES[..], &SEARCH_PATHS, &LIBRARIES].concat().contains(&&**name);
        Some(mistake.hint(match is_inherited {
            true => "take it off `pass_env`; workers get it whenever it is set",
            false => "export it, with an empty value if need be, or take it off `pass_env`",
        }))
    })
}

/// It always has a PATH.
fn declared_over(
    base: impl IntoIterator<Item = (String, String)>,
    worker: &manifest::Worker,
    python: Option<&Path>,
) -> Variables {
    let mut variables = Variables::from([("PATH".to_owned(), "/usr/bin:/bin".to_owned())]);
    variables.extend(
        from_caller(ALLOWED)
            .chain(from_caller(LOCALE))
            .chain(base)
            .chain(worker.env.clone())
            .chain(from_caller(&worker.pass_env)),
    );
    if let Some(programs) = python.and_then(Path::parent) {
        variables
            .entry("PATH".to_owned())
            .and_modify(|path| *path = format!("{}:{path}", programs.display()));
    }
    variables
}

pub(super) fn from_caller(
    names: impl IntoIterator<Item = impl AsRef<str>>,
) -> impl Iterator<Item = (String, String)> {
    names
        .into_iter()
        .filter_map(|name| Some((name.as_ref().to_owned(), std::env::var(name.as_ref()).ok()?)))
}
