//! Counts the primes below the limit, by the method that the parameters name.

use std::path::Path;

use metewand_protocol::PrepareRequest;
use metewand_runtime::worker_sdk::{
    Implementation, ServeError, WorkerError, WorkerResult, read_json, serve_implementation,
};
use serde_json::{Value, from_value, json};

struct Counter {
    limit: usize,
    method: fn(usize) -> usize,
}

impl Implementation for Counter {
    type Output = usize;

    fn prepare(&mut self, request: &PrepareRequest) -> WorkerResult<()> {
        self.limit = from_value(read_json(Path::new(request.dataset_dir()).join("limit.json"))?)?;
        self.method =
            match request.implementation_parameters().get("method").and_then(Value::as_str) {
                Some("division") => division,
                Some("sieve") => sieve,
                _ => {
                    return Err(WorkerError::operation_failed("set `method` to division or sieve"));
                }
            };
        Ok(())
    }

    fn execute(&mut self) -> WorkerResult<usize> {
        Ok((self.method)(self.limit))
    }

    fn result(&mut self, count: usize) -> WorkerResult<Value> {
        Ok(json!({"count": count}))
    }

    /// `prepare` overwrites all the state, so the process is fit for reuse.
    fn reset(&mut self) -> WorkerResult<()> {
        Ok(())
    }
}

fn division(limit: usize) -> usize {
    (2..limit).filter(|n| (2..=n.isqrt()).all(|divisor| n % divisor != 0)).count()
}

fn sieve(limit: usize) -> usize {
    let mut is_prime = vec![true; limit];
    for n in (2..limit).take_while(|n| n * n < limit) {
        if is_prime[n] {
            (n * n..limit).step_by(n).for_each(|multiple| is_prime[multiple] = false);
        }
    }
    (2..limit).filter(|&n| is_prime[n]).count()
}

fn main() -> Result<(), ServeError> {
    serve_implementation(&mut Counter { limit: 0, method: sieve })
}
