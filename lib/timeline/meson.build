# Each folder uses only those before it.
foreach folder : ['history', 'lookup', 'grow', 'block', 'live']
  subdir(folder)
endforeach
