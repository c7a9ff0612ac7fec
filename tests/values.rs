//! Values pass between functions unchanged, and no attempt can spoil them for another.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_mentions, column, repository, text};

const MANIFEST: &str = "
datasets.d.function = 'bench.py:make'
problems.p.evaluator.function = 'bench.py:judge'
implementations.s.function = 'bench.py:solve'
";

/// Sends each of Python's `VALUES` through a dataset and a result, alone and inside a list.
/// `show` tells values apart.
fn assert_round_trip(definitions: &str) {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        format!(
            "{definitions}
def make(index): return {{'alone': VALUES[index], 'inside': [VALUES[index]]}}
def solve(alone, inside): return {{'first': alone, 'second': inside}}
def judge(alone, inside, first, second, dataset_dir):
    return {{'seen': [show(v) for v in (alone, inside[0], first, second[0])]}}
if __name__ == '__main__':
    import json
    print(json.dumps([show(value) for value in VALUES]))"
        ),
    );
    let printed = bench.command("python3").arg("bench.py").output().unwrap();
    let expected: Vec<String> = serde_json::from_slice(&printed.stdout).unwrap();
    let indexes: Vec<_> = (0..expected.len()).collect();
    let run = bench.run(&format!("{MANIFEST}datasets.d.grid.index = {indexes:?}"), 0);
    let expected: Vec<_> =
        expected.iter().map(|shown| json!([shown, shown, shown, shown])).collect();
    assert_eq!(column(&run.rows, "/metrics/seen"), expected);
}

#[test]
fn plain_values_arrive_as_they_left() {
    assert_round_trip(
        "
VALUES = [1.0, -0.0, 5e-324, 1e300, float('nan'), -float('inf'), 2**80, True, None, 'é\\0', '\\udcff',
          b'\\xff', b'', [], {'$type': 'float', 'value': [b'x']}, {'b': 1, 'a': {}}, {'\\udcff': 1},
          {1: 'a', (2, None): [3.0], 'k': ()}, {3, 1, 2}, frozenset({(1, b'')}), (1, [2.0, (3,)]),
          [(1, 2), (3,)], [-0.0, 2.0], [1, 2**53], complex(-0.0, float('inf')), bytearray(b'a'), 3**9999]
import sys
def show(value):
    sys.set_int_max_str_digits(0)
    shown = ascii(value)
    sys.set_int_max_str_digits(4300)
    return shown",
    );
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn arrays_arrive_as_they_left() {
    assert_round_trip(
        "
import numpy as np, scipy.sparse as sp
M = np.arange(6.0).reshape(2, 3)
VALUES = [M, np.asfortranarray(M), M.astype('>i2'), M > 2, M * 1j, np.empty((0, 3)), np.array(4),
          np.array(['a', 'éé']), np.array(['2020-01-01'], 'datetime64[D]'), np.zeros(2, 'i4,f8'),
          np.float32(0.1), np.uint64(2**63), sp.csr_matrix(M), sp.csc_array(M), sp.coo_array(M),
          sp.lil_matrix(M), sp.csr_array((2, 2)), sp.coo_array(M[0]),
          np.matrix(M), np.rec.array([(1, 2.5)]), np.array(['a', 'bc'], object), np.array(['a'], 'T'),
          np.zeros(1, [(f'column_{i}', 'f4') for i in range(600)]), np.array([1], 'm8[10ms]'),
          sp.bsr_matrix(np.eye(32), blocksize=(16, 16)), sp.dok_array(M), sp.dia_array(M),
          sp.coo_array(np.ones((2, 1, 2))), sp.coo_matrix(([1, 2, 3], ([1, 0, 1], [0, 0, 0]))),
          sp.csr_array(([1, 2, 3], [2, 0, 2], [0, 3])), wide := sp.csr_matrix(M)]
wide.indices, wide.indptr = wide.indices.astype('i8'), wide.indptr.astype('i8')
def show(v):
    if sp.issparse(v):
        names = ['data', 'indices', 'indptr', 'offsets', 'coords', 'has_canonical_format']
        parts = [show(np.asarray(getattr(v, name))) for name in names if hasattr(v, name)]
        return f'{type(v)} {parts} {show(v.toarray())}'
    return f'{type(v)} {v.dtype} {v.shape} {v.flags.f_contiguous} {v.tolist()}'",
    );
}

#[test]
fn generated_values_pass_the_whole_loop_unchanged() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file("bench.py", include_str!("generated_values.py"));
    let run = bench.run(&format!("{MANIFEST}run.seeds = 4\nrun.repetitions = 2"), 0);
    assert_eq!(column(&run.rows, "/metrics"), vec![json!({"compared": 240, "changed": []}); 8]);
}

#[test]
fn a_result_too_large_for_its_envelope_goes_into_files() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
def floats(): return [-0.0, float('inf'), *[0.1 + 0.2] * 4_000_000]
def make(): return {}
def solve(): return {'xs': floats(), 'text': 'x' * (64 << 20)}
def judge(xs, text): return {'same': xs == floats(), 'first': str(xs[0]), 'length': len(text)}",
    );
    let run = bench.run(&format!("{MANIFEST}run.reuse_workers = false"), 0);
    assert_eq!(run.rows[0]["metrics"], json!({"same": true, "first": "-0.0", "length": 64 << 20}));
}

#[test]
fn a_schema_finds_a_tuple_as_a_list() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
def make(): return {}
def solve(): return {'result': (1, 2)}
def judge(result): return {'shown': repr(result)}",
    );
    bench
        .file("s.json", r#"{"required": ["result"], "properties": {"result": {"const": [1, 2]}}}"#);
    let run = bench.run(&format!("{MANIFEST}problems.p.result_schema = 's.json'"), 0);
    assert_eq!(run.rows[0]["metrics"], json!({"shown": "(1, 2)"}));
}

#[test]
fn a_set_gives_the_same_dataset_in_every_process() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
def make(): return {'x': [set('abcdefgh'), {frozenset('abcd'), ('e', 1), b'f', b'g', 'h'}]}
def solve(): return {}
def judge(): return {}",
    );
    let digests = [1, 2].map(|hash_seed| {
        let dataset = format!("datasets.d.env.PYTHONHASHSEED = '{hash_seed}'");
        bench.run(&format!("{MANIFEST}{dataset}"), 0).rows[0]["dataset_digest"].clone()
    });
    assert_eq!(digests[0], digests[1]);
}

#[test]
#[ignore = "needs NumPy and SciPy"]
fn each_call_of_a_batch_gets_an_exact_copy() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import scipy.sparse as sp
def make():
    A = sp.csr_matrix(([1.0, 2.0], [1, 0], [0, 2]))
    A.indices, A.indptr = A.indices.astype('i8'), A.indptr.astype('i8')
    return {'A': A, 'seen': set(), 'pair': (0, [])}
def solve(A, seen, pair):
    assert A.indices.itemsize == 8 and not seen and not pair[1]
    seen.add(1), pair[1].append(1)
    return {}
def judge(A):
    A.sort_indices()
    return {'data': A.data}",
    );
    let run = bench.run(&format!("{MANIFEST}run.repetitions = 8"), 0);
    assert_eq!(column(&run.rows, "/metrics/data"), vec![json!([2.0, 1.0]); 8]);
}

#[test]
#[ignore = "needs NumPy"]
fn an_array_that_would_lose_its_meaning_is_refused() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import numpy as np
class Metres(np.ndarray): pass
VALUES = [np.ones(1).view(Metres), np.ma.masked_all(1), np.array(['a\\0'], object)]
def make(): return {}
def solve(index): return {'x': VALUES[index]}
def judge(): return {}",
    );
    let run = bench.run(&format!("{MANIFEST}implementations.s.grid.index = [0, 1, 2]"), 1);
    for (row, cause) in run.rows.iter().zip(["a Metres", "a MaskedArray", "ends in NUL"]) {
        assert_mentions(text(&row["reason"]), &["the field `x`", cause]);
    }
}

#[test]
#[ignore = "needs R with Matrix"]
fn values_pass_between_r_functions_unchanged() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.R",
        "
VALUES <- list(
  c(a = 1, b = 2), c(a = 1L), -0, 3, 2^70, list(1, 2), list(list(a = 'x'), list(1L, 2.5)), array(1:2),
  factor(c('b', 'a'), c('b', 'a', 'c')), ordered('z'), table(k = c('a', NA), useNA = 'ifany'),
  matrix(1:2, 1, dimnames = list('r', NULL)), ts(1:3, start = 1990, frequency = 12), iris, iris[0, ], mtcars[1, ],
  structure(list(a = 1), class = 'fit'), Matrix::sparseMatrix(1, 2, x = 3, dimnames = list('r', NULL)),
  structure(as.raw(1:2), names = c('a', 'b'))
)
ALONE <- paste0('v', seq_along(VALUES))
BACK <- paste0(ALONE, '_back')
make <- function() c(setNames(VALUES, ALONE), list(inside = VALUES))
solve <- function(inside) c(setNames(mget(ALONE), BACK), list(result = inside))
judge <- function(result) {
  alone <- mget(BACK)
  same <- function(got) mapply(identical, got, VALUES, num.eq = FALSE)
  list(changed = I(which(unname(!same(alone) | !same(result)))))
}
formals(solve)[ALONE] <- formals(judge)[BACK] <- list(quote(expr = ))",
    );
    assert_eq!(
        bench.run(&MANIFEST.replace(".py", ".R"), 0).rows[0]["metrics"],
        json!({"changed": []})
    );
}

#[test]
#[ignore = "needs R with Matrix, NumPy and SciPy"]
fn r_gets_each_sparse_layout_and_refuses_what_it_cannot_hold() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import numpy as np, scipy.sparse as sp
M = np.arange(24.0).reshape(4, 6) % 5
SPARSE = [sp.bsr_array(M, blocksize=(2, 3)), sp.dia_array(M), sp.coo_array(M), sp.dok_array(M),
          sp.csc_array(([1, 2, 3], [2, 0, 2], [0, 3])), sp.csr_array(([1, 2], [1, 0], [0, 2]))]
SENT = [*SPARSE, (1, 2), {2, 1}, 1 + 2j, 2**64, [0.5] * (2**20 + 1)]
def make(index): return {'x': [SENT, {1: 2}, [2**53 + 1], 3**9999][index]}
def flat(x): return np.ravel(x.toarray() if sp.issparse(x) else sorted(x) if type(x) is set else x)
def judge(y): return {'same': [np.array_equal(flat(a), flat(b)) for a, b in zip(SENT, y)]}",
    );
    bench.file(
        "bench.R",
        "solve <- function(x) list(y = lapply(x, function(v) if (isS4(v)) as.matrix(v) else v))",
    );
    let roles = MANIFEST.replace("py:solve", "R:solve");
    let run = bench.run(&format!("{roles}datasets.d.grid.index = [0, 1, 2, 3]"), 1);
    assert_eq!(run.rows[0]["metrics"]["same"], json!(vec![true; 11]));
    for (row, cause) in run.rows[1..].iter().zip(["not strings", "would round", "would round"]) {
        assert_mentions(text(&row["reason"]), &[cause]);
    }
}

#[test]
#[ignore = "needs R"]
fn r_writes_no_manifest_through_a_link() {
    let bench = Bench::new(Plugins::BuiltIn);
    let script = "source(file.path(Sys.getenv('METEWAND_R_SDK'), 'metewand.R'))
        dir.create('assigned/real', recursive = TRUE); dir.create('outside')
        file.symlink(c('../outside', '../outside/m'), c('assigned/folder', 'assigned/file'))
        for (manifest in c('folder/m', 'file', 'real/m')) {
          try(metewand$write_result('assigned', list(), manifest = manifest))
          try(metewand$write_dataset_manifest('assigned', list(), manifest = manifest))
        }";
    bench.file("write.R", script);
    let mut command = bench.command("Rscript");
    let output = command.arg("write.R").env("METEWAND_R_SDK", repository().join("sdk/r")).output();
    let errors = String::from_utf8(output.unwrap().stderr).unwrap();
    assert_eq!(errors.matches("symbolic link").count(), 4, "{errors}");
    assert!(!bench.dir.join("outside/m").exists() && bench.dir.join("assigned/real/m").exists());
}

#[test]
#[ignore = "needs NumPy"]
fn a_solver_gets_its_own_arrays_and_an_evaluator_cannot_write() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import json, os, numpy as np
loaded, load = [], np.load
np.load = lambda path, **options: loaded.append(os.path.basename(path)) or load(path, **options)
def make(seed):
    np.random.seed(seed)
    return {'X': np.ones((300, 300)), 'unnamed': np.ones(1)}
def solve(X, dataset_dir):
    assert set(loaded) == {'X.npy'} and not isinstance(X, np.memmap) and X.flags.writeable
    assert X.all(), 'an earlier call has spoiled X'
    total = (X @ X).sum()
    X *= 0
    files = json.loads((dataset_dir / 'dataset-manifest.json').read_text())['files']
    return {'total': total, 'threads': len(os.listdir('/proc/self/task')), 'X_is': files[0]['representation']}
def objects(): return {'a': np.array([object()])}
def judge(X, total, threads, X_is):
    return {'totals': np.array([total, X.sum()]), 'threads': np.int32(threads), 'X': X_is,
            'writable': X.flags.writeable, 'loads': len(loaded)}
",
    );
    let others = "implementations.t.function = 'bench.py:solve'
        implementations.objects.function = 'bench.py:objects'
        run.repetitions = 3";
    let run = bench.run(&format!("{MANIFEST}{others}"), 1);
    let metrics = json!({
        "totals": [27e6, 9e4], "threads": 1, "writable": false, "loads": 1,
        "X": {"shape": [300, 300], "data_type": "float64", "byte_order": "little"},
    });
    assert_eq!(column(&[run.of("s"), run.of("t")].concat(), "/metrics"), vec![metrics; 6]);
    assert_mentions(text(&run.of("objects")[0]["reason"]), &["array of objects"]);
}
