if not get_option('stores')
  subdir_done()
endif

# Each starts a server of its own. Those that are not slow run under the sanitizers too.
foreach name, modules : {
  's3': ['s3', 'test_transfers', 'test_faults', 'test_s3'],
  's3-jobs': ['s3', 'test_jobs', 'test_plans', 'test_commit'],
  'azure': ['azure', 'test_azure'],
  'azure-jobs': ['azure', 'test_transfers', 'test_faults', 'test_jobs', 'test_plans', 'test_commit'],
}
  test(name, find_program('python3'), args: ['-B', files('run.py'), cleave_command, modules],
    suite: name.endswith('-jobs') ? ['stores', 'slow'] : 'stores', timeout: 600)
endforeach
