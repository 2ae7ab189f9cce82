#ifndef PLUGIN_H
#define PLUGIN_H

/* The plugin sets the event of this name once it has saved its timeline at exit. */
#define SAVED_EVENT "timecorr-test-saved"
/* And this one if its static destructor still finds its added clock. */
#define FOUND_EVENT "timecorr-test-found"

#endif
