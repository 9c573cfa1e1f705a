engine_include = include_directories('include')
# For the tests, which reach past the public headers.
engine_private_include = include_directories('.')

engine_sources = files(
  'api/dispatch.cpp',
  'api/options.cpp',
  'api/quantities.cpp',
  'api/report_json.cpp',
  'api/validate.cpp',

  'c/job.cpp',
  'c/results.cpp',

  'check/bad_inputs.cpp',
  'check/block_feed.cpp',
  'check/inspect.cpp',
  'check/verify.cpp',

  'commands/copy.cpp',

  'compact/compact.cpp',
  'compact/folder_tables.cpp',
  'compact/removal/checksums.cpp',
  'compact/removal/leftover_search.cpp',
  'compact/removal/leftovers.cpp',
  'compact/removal/remove_sources.cpp',
  'compact/removal/resume.cpp',
  'compact/source_removal.cpp',
  'compact/source_tree.cpp',
  'compact/state_file.cpp',
  'compact/stored.cpp',

  'core/chunks.cpp',
  'core/cuts.cpp',
  'core/reading.cpp',

  'gen/sample.cpp',
  'gen/sample_inputs.cpp',

  'inputs/cursor.cpp',
  'inputs/file_name.cpp',
  'inputs/glob.cpp',
  'inputs/inputs.cpp',
  'inputs/natural_order.cpp',
  'inputs/no_data.cpp',

  'loaders/choice.cpp',
  'loaders/location.cpp',
  'loaders/part_count.cpp',
  'loaders/row_survey.cpp',
  'loaders/shipment.cpp',
  'loaders/statements/literals.cpp',
  'loaders/statements/partitions.cpp',
  'loaders/statements/selection.cpp',
  'loaders/statements/statements.cpp',
  'loaders/targets.cpp',

  'loop/loop.cpp',
  'loop/reader.cpp',
  'loop/scheduler.cpp',
  'loop/stitcher.cpp',

  'manifest/format.cpp',
  'manifest/manifest_file.cpp',
  'manifest/verify_manifest.cpp',

  'output/balance.cpp',
  'output/cutting.cpp',
  'output/dry_run.cpp',
  'output/earlier_parts.cpp',
  'output/names.cpp',
  'output/output.cpp',

  'parts/cutter.cpp',
  'parts/part_writer.cpp',
  'parts/placer.cpp',
  'parts/rules.cpp',

  'plan/commands/commit.cpp',
  'plan/commands/make_plan.cpp',
  'plan/commands/task.cpp',
  'plan/division/portions.cpp',
  'plan/division/slices.cpp',
  'plan/division/survey.cpp',
  'plan/documents.cpp',
  'plan/files.cpp',
  'plan/planned_split.cpp',

  'raw/caller_rule.cpp',
  'raw/named_pieces.cpp',
  'raw/pieces.cpp',
  'raw/round_robin.cpp',

  'run/cpus.cpp',
  'run/run.cpp',
  'run/tally.cpp',

  'shape/dealer.cpp',
  'shape/json_check.cpp',
  'shape/row_cells.cpp',
  'shape/row_check.cpp',
  'shape/shaper.cpp',

  'sniff/binary.cpp',
  'sniff/delimiter.cpp',
  'sniff/dialect.cpp',
  'sniff/header.cpp',
  'sniff/json.cpp',
  'sniff/names.cpp',
  'sniff/opening.cpp',
  'sniff/quoting.cpp',
  'sniff/text_header.cpp',
  'sniff/titles.cpp',
  'sniff/values.cpp',

  'table/cells.cpp',
  'table/columns.cpp',
  'table/conform.cpp',
  'table/encodings.cpp',
  'table/non_rows.cpp',
  'table/first_record.cpp',
  'table/fit.cpp',
  'table/folder_columns.cpp',
  'table/record_errors.cpp',
  'table/sample.cpp',
  'table/table.cpp',

  'watch/landing.cpp',
  'watch/ledger.cpp',
  'watch/watch.cpp',
)

# Only its header: shape/json_check.cpp loads the library by this name when a job first needs it.
simdjson_dep = dependency('simdjson')
simdjson_headers = run_command('objdump', '-p', simdjson_dep.get_variable('libdir') / 'libsimdjson.so', check: true)
simdjson_soname = simdjson_headers.stdout().split('SONAME')[1].split()[0]
configure_file(output: 'simdjson_name.h', configuration: {'CLEAVE_SIMDJSON_SONAME': '"@0@"'.format(simdjson_soname)})

engine_deps = [simd_dep, io_dep, fmt_dep, json_dep, xxhash_dep]
engine_lib = static_library('cleave-engine', engine_sources,
  cpp_args: '-DCLEAVE_VERSION="@0@"'.format(meson.project_version()),
  include_directories: engine_include, dependencies: [engine_deps, simdjson_dep.partial_dependency(includes: true)],
  gnu_symbol_visibility: 'hidden', pic: true)

# All that a user of the library sees. Of io/ that is one header, the error type, to which io/public links.
public_include = [engine_include, include_directories('../io/public')]
cleave_dep = declare_dependency(link_with: engine_lib, include_directories: public_include)
meson.override_dependency('cleave', cleave_dep)
engine_dep = declare_dependency(
  link_with: engine_lib, include_directories: [engine_include, engine_private_include], dependencies: engine_deps)

subdir('library')
