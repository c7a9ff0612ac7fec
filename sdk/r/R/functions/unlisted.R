# Notices when a function looks for a file of the benchmark that its `sources` leave out. It would
# otherwise take the file for absent, and might go on with a fallback.

# Gives a function that adds this check to the handler of a request.
unlisted_checker <- function() {
  names <- strsplit(Sys.getenv("METEWAND_UNLISTED"), "\n", fixed = TRUE)[[1]]
  if (!length(names)) return(identity)
  home <- getwd()
  missed <- character()
  watched <- function(...) {
    paths <- sub(paste0(home, "/"), "", sub("^(\\./)+", "", c(...)), fixed = TRUE)
    missed <<- union(missed, intersect(paths, names))
    base::file.exists(...)
  }
  attach(list(file.exists = watched), name = "metewand:unlisted", warn.conflicts = FALSE)
  function(handle) {
    force(handle)
    function(request) {
      response <- handle(request)
      # What the function has made since is an output of its own.
      absent <- missed[!file.exists(file.path(home, missed))]
      missed <<- character()
      if (!length(absent)) return(response)
      mistake(
        "the code looked for `", absent[1], "`, which is not listed under `sources`; ",
        "list it there, or move it away if the code must not find it"
      )
    }
  }
}
