"""The problem of the raw fixtures, on the Python SDK. Its argument is its role."""

import sys

import metewand


def materialize(source, parameters, seed, output):
    metewand.write_json(output / "data.json", {"values": parameters["values"]})
    entry = metewand.file_entry(output, "data.json", "application/json")
    return metewand.write_dataset_manifest(output, [entry])


def total(dataset, parameters):
    return sum(metewand.read_json(dataset / "data.json")["values"]) + parameters["offset"]


class Sum(metewand.Implementation):
    def prepare(self, dataset, contract, parameters, own_parameters, seed):
        self.problem = dataset, parameters

    def execute(self, budget, control):
        self.answer = total(*self.problem)

    def write_result(self, directory):
        return metewand.write_result(directory, {"answer": self.answer})

    def reset(self):
        vars(self).clear()


def evaluate(dataset, contract, parameters, result, metrics):
    answer = metewand.read_json(result / "result.json")["data"]["answer"]
    error = abs(answer - total(dataset, parameters))
    metewand.write_metrics(metrics, {"absolute_error": error})
    return "reached" if error == 0 else "invalid"


match sys.argv[1]:
    case "dataset":
        metewand.serve_dataset_materializer(materialize)
    case "implementation":
        metewand.serve_implementation(Sum())
    case "evaluator":
        metewand.serve_evaluator(evaluate)
