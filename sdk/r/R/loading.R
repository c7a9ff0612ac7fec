# Loads the SDK from its sources, and keeps R's just-in-time compiler away from it. Compiling one
# of these functions takes many milliseconds, which would be charged to whichever attempt came next.

SDK <- environment()
set_jit <- compiler::enableJIT
jit <- new.env()

# R started without a locale can open no file whose name goes beyond ASCII.
if (!l10n_info()[["UTF-8"]]) Sys.setlocale("LC_CTYPE", "C.UTF-8")

load_part <- function(part) {
  folder <- file.path(Sys.getenv("METEWAND_R_SDK"), "R", part)
  for (file in list.files(folder, full.names = TRUE)) eval(parse(file, keep.source = FALSE), SDK)
}

without_jit <- function(entry) {
  force(entry)
  function(...) {
    list(...)
    level <- jit$level <- set_jit(0L)
    on.exit(set_jit(level))
    entry(...)
  }
}

# Evaluates the benchmark's own code, with the compiler set as in a plain script.
run_theirs <- function(code, environment = parent.frame()) {
  on.exit(jit$level <- set_jit(0L))
  set_jit(jit$level)
  eval(code, environment)
}
