# A user's function: finding it, and giving it the arguments that it names.

# Runs each file once, in the global environment as a script would.
load_functions <- function(references) {
  files <- sub(":[^:]*$", "", references)
  names <- sub(".*:", "", references)
  functions <- list()
  for (file in unique(files)) {
    run_theirs(parse_script(file), globalenv())
    functions[files == file] <- lapply(names[files == file], find_function, file)
  }
  functions
}

parse_script <- function(file) {
  lines <- readLines(file, warn = FALSE, encoding = "UTF-8")
  tryCatch(
    parse(text = lines, srcfile = srcfilecopy(file, lines), keep.source = TRUE),
    error = function(error) mistake(describe(error))
  )
}

find_function <- function(name, file) {
  call <- get0(name, globalenv(), mode = "function", inherits = FALSE)
  if (is.null(call)) {
    defined <- Filter(function(name) is.function(globalenv()[[name]]), ls(globalenv()))
    mistake(file, " has no function `", name, "`; it has ", listed(defined))
  }
  formal <- as.list(formals(args(call)))
  named <- formal[names(formal) != "..."]
  lacks_default <- vapply(named, identical, NA, quote(expr = ))
  list2env(list(
    name = name, call = call, names = as.character(names(named)), is_compiled = FALSE,
    required = as.character(names(named)[lacks_default]),
    takes_more = length(named) < length(formal)
  ))
}

listed <- function(names) if (length(names)) paste0("`", names, "`", collapse = ", ") else "none"

# What a kind of value is called in messages, with its `names` and a function to `get` one.
source_of <- function(kind, values) {
  list(kind = kind, names = names(values), get = function(name) values[[name]])
}

# Numbers become doubles, as if typed in R, where a product of integers overflows at 2^31.
as_parameters <- function(object) {
  if (length(object)) decode(rapply(object, as.double, "integer", how = "replace")) else object
}

# Gives a function that makes the call, all its arguments being loaded by then.
bind <- function(theirs, own, sources, hidden = NULL) {
  call <- named_call(theirs, argument_values(theirs, own, sources, hidden))
  function() run_theirs(call$code, call$environment)
}

# `own` are the function's own parameters, which are among `sources` too.
argument_values <- function(theirs, own, sources, hidden) {
  values <- if (theirs$takes_more) own else list()
  offered <- lapply(sources, `[[`, "names")
  owners <- rep(seq_along(sources), lengths(offered))
  offered <- unlist(offered)
  for (name in theirs$names) {
    having <- sources[owners[offered == name]]
    if (length(having) == 1L) {
      values[name] <- list(having[[1]]$get(name))
    } else {
      refuse_unless_optional(theirs, name, having, sources, hidden)
      refuse_near_miss(theirs, name, own)
    }
  }
  values
}

# The call holds names, not values, or a traceback and `match.call` would spell out the data.
named_call <- function(theirs, values) {
  head <- theirs$name
  while (head %in% names(values)) head <- paste0(".", head)
  arguments <- lapply(names(values), as.name)
  names(arguments) <- names(values)
  # Left empty by name, so that no parameter meant for `...` is taken as an abbreviation of one.
  if (theirs$takes_more) arguments[setdiff(theirs$names, names(values))] <- list(quote(expr = ))
  code <- as.call(c(as.name(head), arguments))
  values[[head]] <- theirs$call
  list(code = code, environment = list2env(values, parent = globalenv()))
}

refuse_unless_optional <- function(theirs, name, having, sources, hidden) {
  refused <- function(...) mistake("`", theirs$name, "` asks for `", name, "`, which ", ...)
  if (length(having)) {
    kinds <- vapply(having, `[[`, "", "kind")
    refused("is among ", paste(kinds, collapse = " and among "), "; rename one")
  }
  if (name %in% unlist(hidden)) refused("the problem hides")
  if (name %in% theirs$required) {
    offers <- lapply(sources, function(source) {
      if (length(source$names)) paste0(source$kind, ": ", listed(source$names))
    })
    refused("is not on offer. ", paste(unlist(offers), collapse = "; "))
  }
}

# A misspelt parameter would leave the default in force, and label the rows wrongly.
refuse_near_miss <- function(theirs, name, own) {
  unused <- names(own)[!names(own) %in% theirs$names]
  if (theirs$takes_more || !length(unused)) return()
  edits <- utils::adist(name, unused, costs = c(insertions = 1, deletions = 1, substitutions = 2))
  distances <- edits / (nchar(name) + nchar(unused))
  if (min(distances) <= 0.25) {
    nearest <- unused[which.min(distances)]
    mistake("`", theirs$name, "` takes no parameter `", nearest, "`; did you mean `", name, "`?")
  }
}

are_distinct_names <- function(names) {
  !is.null(names) && !anyNA(names) && all(nzchar(names)) && !anyDuplicated.default(names)
}

returned_fields <- function(theirs, returned) {
  is_list <- typeof(returned) == "list"
  if (is_list && !length(returned)) return(EMPTY_OBJECT)
  if (is_list && are_distinct_names(names(returned))) return(unclass(plain(returned)))
  kind <- if (is_list) "a list with missing or repeated names" else describe_value(returned)
  remedy <- "it must give a named list, as in list(name = value)"
  mistake("`", theirs$name, "` gave ", kind, "; ", remedy)
}
