require "spec.differential.suite" "fourier"
