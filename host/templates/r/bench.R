# The area under a sampled curve. Each function gets the arguments that it names.

make_data <- function(n, seed) {
  set.seed(seed)
  frequency <- runif(1, 2, 3)
  heights <- cos(frequency * seq(0, 1, length.out = n))
  list(heights = heights, truth = sin(frequency) / frequency)
}

rectangles <- function(heights) {
  list(area = mean(heights[-1]))
}

trapezoids <- function(heights) {
  n <- length(heights)
  list(area = (sum(heights) - (heights[1] + heights[n]) / 2) / (n - 1))
}

simpson <- function(heights, stride) {
  used <- heights[seq(1, length(heights), by = stride)]
  weights <- c(1, rep_len(c(4, 2), length(used) - 2), 1)
  list(area = sum(weights * used) / (3 * (length(used) - 1)))
}

evaluate <- function(area, truth) {
  list(error = abs(area - truth))
}
