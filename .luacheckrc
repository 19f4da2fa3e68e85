std = "lua54"
max_line_length = 120
exclude_files = { "build*/" }

files["examples/embed/audio_effect"] = { read_globals = { "gpuops" } }
files["spec"] = { std = "+busted" }

-- A variable that is there to be closed need not be read.
ignore = { "211/_.*" }
