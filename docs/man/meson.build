page_config = {'version': meson.project_version(), 'date': '2026-12-25'}

if is_variable('timecorr_tool')
  configure_file(input: 'timecorr.1.in', output: 'timecorr.1',
    configuration: page_config,
    install_dir: get_option('mandir') / 'man1',
  )
endif

man_python = find_program('python3', required: wanted['man'])
if man_python.found()
  header_to_man = files('header_to_man.py')
  api_pages = []
  man3 = get_option('mandir') / 'man3'
  # Each line is a page, and then the other functions that it describes.
  foreach family : run_command(man_python, header_to_man, public_header, '--links',
                               check: true).stdout().split()
    page = family.split(':')[0]
    api_pages += custom_target(page + '.3',
      capture: true,
      command: [man_python, header_to_man, public_header, page, page_config['version'],
                page_config['date']],
      depend_files: 'examples' / page + '.c',
      install: true,
      install_dir: man3,
      output: page + '.3',
    )
    foreach function : family.split(':')
      if function != page
        install_symlink(function + '.3', install_dir: man3, install_tag: 'man',
                        pointing_to: page + '.3')
      endif
    endforeach
  endforeach
endif
