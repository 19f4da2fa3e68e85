require "spec.differential.suite" "oblong"
