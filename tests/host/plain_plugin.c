/* Something to dlopen that really loads and unloads, with thread-local storage to allocate. */
int *plain_plugin_counter(void);

int *plain_plugin_counter(void)
{
	static _Thread_local int counter;

	return &counter;
}
