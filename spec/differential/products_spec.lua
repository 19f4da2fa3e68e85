require "spec.differential.suite" "products"
