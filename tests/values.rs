//! Values pass between functions unchanged, and no attempt can spoil them for another.

use serde_json::json;

use crate::builder::{Bench, Plugins, assert_mentions, column, text};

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
          b'\\xff', b'', [], {'$type': 'float', 'value': [b'x']}, {'b': 1, 'a': {}}, {'\\udcff': 1}]
show = ascii",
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
          sp.lil_matrix(M), sp.csr_array((2, 2)), sp.coo_array(M[0])]
def show(v):
    if sp.issparse(v): return f'{type(v)} {show(v.toarray())}'
    return f'{type(v)} {v.dtype} {v.shape} {v.flags.f_contiguous} {v.tolist()}'",
    );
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
        "totals": [27_000_000, 90_000], "threads": 1, "writable": false, "loads": 1,
        "X": {"shape": [300, 300], "data_type": "float64", "byte_order": "little"},
    });
    assert_eq!(column(&[run.of("s"), run.of("t")].concat(), "/metrics"), vec![metrics; 6]);
    assert_mentions(text(&run.of("objects")[0]["reason"]), &["array of objects"]);
}
