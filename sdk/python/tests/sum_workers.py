"""The workers that the conformance vectors describe. As a program, it serves the named role."""

import sys
from functools import partial

import metewand
from metewand import Implementation, read_json


def materialize(source_dir, dataset_parameters, seed, output_dir):
    metewand.write_json(output_dir / "data.json", {"values": dataset_parameters["values"]})
    entry = metewand.file_entry(output_dir, "data.json", "application/json")
    return metewand.write_dataset_manifest(output_dir, [entry])


class Sum(Implementation):
    def prepare(self, dataset, contract, problem_parameters, parameters, seed):
        self.numbers = read_json(dataset / "data.json")["values"]
        self.total = problem_parameters["offset"]

    def execute(self, budget, observation_control):
        self.total += sum(self.numbers)
        return {"input_count": len(self.numbers)}

    def write_result(self, directory):
        return metewand.write_result(directory, {"answer": self.total})

    def reset(self):
        vars(self).clear()


def evaluate(dataset, contract, problem_parameters, result_dir, metrics_path):
    truth = problem_parameters["offset"] + sum(read_json(dataset / "data.json")["values"])
    distance = abs(read_json(result_dir / "result.json")["data"]["answer"] - truth)
    metewand.write_metrics(metrics_path, {"absolute_error": distance})
    return "invalid" if distance else "reached"


SERVERS = {
    "dataset_materializer": partial(metewand.serve_dataset_materializer, materialize),
    "implementation": lambda **pipes: metewand.serve_implementation(Sum(), **pipes),
    "problem_evaluator": partial(metewand.serve_evaluator, evaluate),
}

if __name__ == "__main__":
    print("to stdout")
    print("to stderr", file=sys.stderr)
    SERVERS[sys.argv[1]]()
