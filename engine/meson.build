engine_include = include_directories('include')
# For the tests, which reach past the public headers.
engine_private_include = include_directories('.')

engine_sources = files(
  'api/c/job.cpp',
  'api/c/results.cpp',
  'api/dispatch.cpp',
  'api/options.cpp',
  'api/quantities.cpp',
  'api/report_json.cpp',

  'commands/compact/compact.cpp',
  'commands/compact/folder_tables.cpp',
  'commands/compact/removal/checksums.cpp',
  'commands/compact/removal/leftover_search.cpp',
  'commands/compact/removal/leftovers.cpp',
  'commands/compact/removal/remove_sources.cpp',
  'commands/compact/removal/resume.cpp',
  'commands/compact/removal/source_removal.cpp',
  'commands/compact/source_tree.cpp',
  'commands/compact/state_file.cpp',
  'commands/compact/stored.cpp',
  'commands/copy.cpp',
  'commands/core/chunks.cpp',
  'commands/core/cuts.cpp',
  'commands/core/reading.cpp',
  'commands/count.cpp',
  'commands/gen/sample.cpp',
  'commands/gen/sample_inputs.cpp',
  'commands/inspect.cpp',
  'commands/pieces/caller_rule.cpp',
  'commands/pieces/named_pieces.cpp',
  'commands/pieces/pieces.cpp',
  'commands/pieces/round_robin.cpp',
  'commands/plan/commit.cpp',
  'commands/plan/make_plan.cpp',
  'commands/plan/task.cpp',
  'commands/verify/block_feed.cpp',
  'commands/verify/verify.cpp',
  'commands/verify/verify_manifest.cpp',
  'commands/watch/landing.cpp',
  'commands/watch/ledger.cpp',
  'commands/watch/watch.cpp',
  'machine.cpp',
  'formats/binary.cpp',
  'formats/cursor.cpp',
  'formats/delimited/cells.cpp',
  'formats/delimited/dialect/delimiter.cpp',
  'formats/delimited/dialect/dialect.cpp',
  'formats/delimited/dialect/quoting.cpp',
  'formats/delimited/header/header.cpp',
  'formats/delimited/header/names.cpp',
  'formats/delimited/header/text_header.cpp',
  'formats/delimited/header/titles.cpp',
  'formats/delimited/header/values.cpp',
  'formats/delimited/non_rows.cpp',
  'formats/delimited/record_errors.cpp',
  'formats/delimited/sample.cpp',
  'formats/file_name.cpp',
  'formats/json_lines/detect.cpp',
  'formats/json_lines/validate.cpp',
  'formats/opening.cpp',

  'job/bad_inputs.cpp',
  'job/balance.cpp',
  'job/choice.cpp',
  'job/cutting.cpp',
  'job/division/slices.cpp',
  'job/division/survey.cpp',
  'job/division/tasks.cpp',
  'job/manifest/format.cpp',
  'job/manifest/manifest_file.cpp',
  'job/dry_run.cpp',
  'job/output/earlier_parts.cpp',
  'job/output/load_statement.cpp',
  'job/output/names.cpp',
  'job/output/output.cpp',
  'job/part_count.cpp',
  'job/plan/documents.cpp',
  'job/plan/files.cpp',
  'job/plan/planned_split.cpp',
  'job/validate.cpp',

  'loaders/location.cpp',
  'loaders/row_survey.cpp',
  'loaders/statements/literals.cpp',
  'loaders/statements/partitions.cpp',
  'loaders/statements/selection.cpp',
  'loaders/statements/statements.cpp',
  'loaders/targets.cpp',

  'loop/loop.cpp',
  'loop/parts/cutter.cpp',
  'loop/parts/part_writer.cpp',
  'loop/parts/placer.cpp',
  'loop/parts/rules.cpp',
  'loop/reader.cpp',
  'loop/scheduler.cpp',
  'loop/shape/partitioner.cpp',
  'loop/shape/row_cells.cpp',
  'loop/shape/row_check.cpp',
  'loop/shape/shaper.cpp',
  'loop/stitcher.cpp',
  'run.cpp',
  'table/columns.cpp',
  'table/conform.cpp',
  'table/encodings.cpp',
  'table/first_record.cpp',
  'table/fit.cpp',
  'table/folder_columns.cpp',
  'table/inputs/glob.cpp',
  'table/inputs/inputs.cpp',
  'table/inputs/natural_order.cpp',
  'table/inputs/no_data.cpp',
  'table/table.cpp',
  'tally.cpp',
)

# Only its header: json_lines/validate.cpp loads the library by this name when a job first needs it.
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

subdir('api/library')
