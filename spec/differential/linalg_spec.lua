require "spec.differential.suite" "linalg"
