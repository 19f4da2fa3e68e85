require "spec.differential.suite" "scans"
