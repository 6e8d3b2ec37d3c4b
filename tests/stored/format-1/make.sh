#!/usr/bin/env bash
# Wrote the files of this folder, and printed.json. Usage: make.sh POP_CLI_OF_THE_RELEASE
set -euo pipefail
program=$(realpath "$1")
cd "$(dirname "$0")"
pop() { "$program" --quiet "$@"; }
heat=../../../examples/scorep_heat_2x2_preset_pop_c2
trace=$heat/scorep_heat_2x2_c1/traces.otf2
profile=$heat/scorep_heat_2x2_c2/profile.cubex
cases=../../cases
scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
mkdir profiles traces

pop merge $heat --compress -o profiles/merge.cubex >/dev/null
pop analyze $trace --raw -o profiles/analyze-raw.cubex
pop analyze $trace --window 1..2 --compress -o profiles/window.cubex
pop analyze $cases/receiver-clock-behind --raw --compress -o profiles/warning.cubex
pop analyze $cases/wait-in-fence --compress -o profiles/fence.cubex
pop analyze $cases/extrae-hybrid/hyb.prv --raw --compress -o profiles/extrae.cubex

cp -r $heat "$scratch/square"
pop square "$scratch/square" >/dev/null
gzip -9n <"$scratch/square/trace+summary.cubex" >profiles/square.cubex.gz

# A killed run: one rank's events end early.
cp -r $heat/scorep_heat_2x2_c1 "$scratch/killed"
truncate --size 6000 "$scratch/killed/traces/1.evt"
pop analyze "$scratch/killed" --partial --raw --compress -o profiles/partial.cubex

# A device that copies: the second stream is in Extrae's state for memory transfers.
cp $cases/extrae-opencl/x-ocl.* "$scratch"
sed -i '/^2:3:/d; s/^1:3:1:1:3:1000:10000:1$/1:3:1:1:3:1000:10000:17/' "$scratch/x-ocl.prv"
pop analyze "$scratch/x-ocl.prv" --raw --compress -o profiles/devices.cubex

pop cube merge profiles/analyze-raw.cubex $profile --compress -o profiles/cube-merge.cubex
pop cube mean $profile $profile --compress -o profiles/cube-mean.cubex
pop cube diff profiles/analyze-raw.cubex $profile --compress -o profiles/cube-diff.cubex
pop cube cut $profile --root solve --compress -o profiles/cube-cut.cubex
pop cube remap $profile --built-in --compress -o profiles/cube-remap.cubex
pop convert $cases/formula-as-a-region-name profiles/convert.cube
pop convert $profile profiles/convert.cube.gz

pop convert $trace traces/from-otf2.prv.gz
pop convert $cases/extrae-hybrid/hyb.prv traces/from-paraver.otf2
pop convert $trace --window 1..2 traces/window.otf2
pop convert $cases/extrae-hybrid/hyb.prv --clusters --by duration traces/clusters.prv.gz

# Records a command, and the part of its JSON that the filter $1 picks.
printed() {
    pop "${@:2}" --format json |
        jq -c "{command: \$ARGS.positional | join(\" \"), printed: ($1)}" --args -- "${@:2}"
}
# For each metric or kind of event: its rows, their sum, and their sum weighted by row number.
sums() {
    echo "group_by(.$1) | map({key: .[0].$1, value: map(.$2) | [length, add,
        (to_entries | map((.key + 1) * .value) | add)]}) | from_entries"
}
run='{processes, threads, ideal, partial, focus_share, metrics}'
{
    for file in profiles/*; do
        printed "$(sums metric value)" dump "$file" --metric all
        printed '{files: [.files[0] | {processes, threads, regions, call_paths}]}' info "$file"
    done
    for file in traces/*.otf2 traces/*.prv.gz; do
        printed "$(sums event seconds)" dump "$file" --events
    done
    for file in profiles/{merge,analyze-raw,window,fence,extrae,partial,cube-mean,cube-remap}.cubex \
        profiles/{square.cubex,convert.cube}.gz traces/{window.otf2,from-otf2.prv.gz}; do
        printed "{runs: [.runs[0] | $run]}" metrics "$file"
    done
    # The release had some efficiencies of these two wrong, such as a transfer efficiency above 1.
    for file in profiles/warning.cubex traces/from-paraver.otf2; do
        printed '{runs: [.runs[0] | {processes, threads, metrics: {runtime: .metrics.runtime}}]}' metrics $file
    done
    printed '{metrics, transfers}' devices profiles/devices.cubex
    printed '{runs: [.runs[0] | {comparison: {changes: .comparison.changes}}]}' \
        metrics profiles/merge.cubex --baseline profiles/cube-remap.cubex
    printed '{machine, total: {values: .total.values}}' lcpi profiles/merge.cubex --machine machine.toml
} | sed '1s/^/[\n/; $!s/$/,/; $s/$/\n]/' >printed.json
