# shellcheck shell=bash
# Sourced after cache.sh. Each function makes linux-ARCH/, which holds `image` and any device trees.

# The installer's packages are for any architecture, so apt needs no foreign one.
fetch_kernel() {
	local arch=$1
	local images=package/usr/lib/debian-installer/images/12/$arch/text/debian-installer/$arch

	bookworm download "debian-installer-12-netboot-$arch"
	dpkg-deb -x ./*.deb package
	mkdir "linux-$arch"
	if [ "$arch" = armhf ]; then
		cp "$images"/dtbs/vexpress-*.dtb linux-armhf
		cp "$images/vmlinuz" linux-armhf/image
	else
		cp "$images/linux" "linux-$arch/image"
	fi
}

# Debian 12 has no kernel for riscv64, so this builds a small one from its source package.
build_riscv64_kernel() {
	local make=(make -s ARCH=riscv CROSS_COMPILE=riscv64-linux-gnu-)

	echo "Building the riscv64 kernel, which takes a few minutes"
	bookworm download linux-source-6.1
	dpkg-deb -x ./*.deb package
	tar -xf package/usr/src/linux-source-6.1.tar.xz
	{
		printf 'CONFIG_%s=y\n' \
			64BIT MMU ARCH_RV64I SOC_VIRT SMP HOTPLUG_CPU FPU RISCV_ISA_C PRINTK TTY \
			SERIAL_8250 SERIAL_8250_CONSOLE SERIAL_OF_PLATFORM BLK_DEV_INITRD \
			BINFMT_ELF MULTIUSER FUTEX POSIX_TIMERS HIGH_RES_TIMERS EPOLL TIMERFD \
			EVENTFD SHMEM TMPFS PROC_FS PROC_SYSCTL SYSFS DEVTMPFS PERF_EVENTS \
			RISCV_PMU RISCV_PMU_SBI RTC_CLASS NAMESPACES TIME_NS SECCOMP NONPORTABLE
		printf '# CONFIG_%s is not set\n' EFI VT INPUT
	} >wanted.config
	(
		cd linux-source-6.1 || exit
		"${make[@]}" tinyconfig
		scripts/kconfig/merge_config.sh -m .config ../wanted.config
		"${make[@]}" olddefconfig
		"${make[@]}" -j"$(nproc)" Image
	) >/dev/null
	install -D linux-source-6.1/arch/riscv/boot/Image linux-riscv64/image
}
