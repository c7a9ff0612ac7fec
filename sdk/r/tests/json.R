# Holds reading and writing JSON against the vectors in the folder given as the argument.

source(file.path(Sys.getenv("METEWAND_R_SDK"), "metewand.R"))

vectors <- function(name) jsonlite::read_json(file.path(commandArgs(TRUE), paste0(name, ".json")))
code_of <- function(work) tryCatch({ work; "accepted" }, metewand_json_error = function(e) e$code)
expect <- function(name, actual, expected) {
  if (!identical(actual, expected)) stop(name, ": ", deparse(actual), ", not ", deparse(expected))
}

cases <- vectors("canonical-json")$cases
refused <- vectors("errors")$json
stopifnot(length(cases) > 0, length(refused) > 0)
folder <- tempdir()

for (case in cases) {
  value <- metewand$parse_json(case$input)
  expect(case$name, metewand$canonical_json(value), case$canonical)
  metewand$write_json(file.path(folder, "a"), value)
  manifest <- metewand$write_dataset_manifest(folder, list(metewand$file_entry("a", "text/plain")))
  expect(case$name, metewand$read_json(file.path(folder, manifest))$files[[1]]$sha256, case$sha256)
}

for (case in refused) {
  bytes <- if (is.null(case$hex)) {
    charToRaw(case$text)
  } else {
    as.raw(strtoi(regmatches(case$hex, gregexpr("..", case$hex))[[1]], 16L))
  }
  expect(case$name, code_of(metewand$parse_json(bytes)), case$code)
}

for (text in c(r"("%n%n\4")", r"(["%s%s%s%s%s%s" 1])", r"("\%")")) {
  expect(text, code_of(metewand$parse_json(text)), "malformed_json")
}
expect("percent", metewand$parse_json(r"({"%n":"5%"})"), list(`%n` = "5%"))

expect("vectors", metewand$canonical_json(list(1:2, 1, I(1), character())), "[[1,2],1,[1],[]]")
expect("a power of two", metewand$canonical_json(2^-44), "5.684341886080802e-14")
expect("NA", code_of(metewand$canonical_json(NA)), "unrepresentable_value")
expect("a matrix", code_of(metewand$canonical_json(diag(2))), "unrepresentable_value")
expect("NaN", code_of(metewand$canonical_json(NaN)), "non_finite_number")
expect("2^53", code_of(metewand$canonical_json(2^53)), "unsafe_integer")
entry <- metewand$file_entry("a", "text/plain")
refusal <- function(...) {
  tryCatch(metewand$write_result(folder, list(), ...), error = conditionMessage)
}
stopifnot(
  file.symlink("a", file.path(folder, "link")),
  grepl("listed twice", refusal(files = list(entry, entry))),
  grepl("symbolic link", refusal(files = list(metewand$file_entry("link", "text/plain")))),
  grepl("relative path", refusal(manifest = "x/../a"))
)
expect("a key twice", code_of(metewand$canonical_json(list(a = 1, a = 2))), "duplicate_keys")
