require "spec.differential.suite" "contractions"
