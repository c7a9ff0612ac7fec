//! The validator `arrays`, in a run.

use crate::builder::{Bench, Plugins, assert_mentions, both_ways, library, text};

fn npy(values: [f64; 2]) -> Vec<u8> {
    let header = format!("{:117}\n", "{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }");
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), &values.map(f64::to_le_bytes).concat()]
        .concat()
}

#[test]
fn a_dataset_is_held_to_the_options() {
    both_ways(|bench| {
        let source = match bench.plugins {
            Plugins::BuiltIn => "name = 'arrays'".to_owned(),
            Plugins::Shared => format!("path = {:?}", library("arrays")),
        };
        let run = |values, options: &str, status| {
            bench.file("x.npy", npy(values));
            let manifest = format!(
                "datasets.fixed.files = ['x.npy']
                plugins.dataset.validators = [{{ {source}, options = {{ {options} }} }}]"
            );
            bench.run(&manifest, status).rows.remove(0)
        };
        run([1.0, 2.0], "shape = [-1], data_type = 'float64', finite = true", 0);
        for (values, options, fault) in [
            ([1.0, 2.0], "shape = [3]", "[3] is required"),
            ([1.0, 2.0], "data_type = 'int32'", "`int32` is required"),
            ([1.0, f64::NAN], "finite = true", "NaN"),
        ] {
            assert_mentions(text(&run(values, options, 1)["reason"]), &["x.npy", fault]);
        }
    });
}

#[test]
#[ignore = "needs NumPy"]
fn every_array_that_a_function_writes_is_accepted() {
    let bench = Bench::new(Plugins::BuiltIn);
    bench.file(
        "bench.py",
        "
import numpy as np
TYPES = ['i4,>f8', 'm8[10ms]', 'M8', '>M8[D]', 'V3', 'S2', '?', [('é', 'm8'), ('x', 'f4', (2, 3))],
         [(('title', '名'), [('inner', 'U2')])], np.dtype('i1,f8', align=True),
         [(f'column_{i}', 'f4') for i in range(4000)]]
def make(): return {f'x{index}': np.zeros(2, dtype) for index, dtype in enumerate(TYPES)}
def judge(): return {}",
    );
    let manifest = "datasets.d.function = 'bench.py:make'
        implementations.s.function = 'bench.py:make'
        problems.p.evaluator.function = 'bench.py:judge'
        plugins.validators = [{ name = 'arrays', options.finite = true }]";
    assert_eq!(bench.run(manifest, 0).rows[0]["status"], "ok");
}
