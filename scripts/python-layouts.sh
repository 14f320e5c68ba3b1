#!/bin/sh
# Prints src/runtimes/python/layouts.def, from the headers of each version of CPython.
# Usage: python-layouts.sh FOLDER, where fetch-runtimes.sh has filled the folder.
# CC may be a cross compiler, since nothing is run.
set -eu

versions='3.9 3.10 3.11 3.12 3.13 3.13t 3.14 3.14t'

# A line is a field, the first and the last minor version for which it holds, and an expression.
# A field is 0 in the other versions. AT is offsetof.
fields() {
	cat <<-LIST
		runtime_interpreters 9 14 AT(_PyRuntimeState, interpreters.head)
		interpreter_next 9 14 AT(PyInterpreterState, next)
		interpreter_threads 9 10 AT(PyInterpreterState, tstate_head)
		interpreter_threads 11 14 AT(PyInterpreterState, threads.head)
		interpreter_modules 9 11 AT(PyInterpreterState, modules)
		interpreter_modules 12 14 AT(PyInterpreterState, imports.modules)
		interpreter_gc 9 14 AT(PyInterpreterState, gc)
		gc_collecting 9 14 AT(struct _gc_runtime_state, collecting)
		thread_next 9 14 AT(PyThreadState, next)
		thread_interpreter 9 14 AT(PyThreadState, interp)
		thread_id 9 14 AT(PyThreadState, thread_id)
		thread_native_id 11 14 AT(PyThreadState, native_thread_id)
		thread_frame 9 10 AT(PyThreadState, frame)
		thread_frame 11 12 AT(PyThreadState, cframe)
		thread_frame 13 14 AT(PyThreadState, current_frame)
		cframe_frame 11 12 AT(_PyCFrame, current_frame)
		cframe_previous 11 12 AT(_PyCFrame, previous)
		frame_previous 9 10 AT(PyFrameObject, f_back)
		frame_previous 11 14 AT(_PyInterpreterFrame, previous)
		frame_code 9 10 AT(PyFrameObject, f_code)
		frame_code 11 12 AT(_PyInterpreterFrame, f_code)
		frame_code 13 14 AT(_PyInterpreterFrame, f_executable)
		frame_instruction 9 10 AT(PyFrameObject, f_lasti)
		frame_instruction 11 12 AT(_PyInterpreterFrame, prev_instr)
		frame_instruction 13 14 AT(_PyInterpreterFrame, instr_ptr)
		frame_globals 9 10 AT(PyFrameObject, f_globals)
		frame_entry 11 11 AT(_PyInterpreterFrame, is_entry)
		frame_entry 12 14 AT(_PyInterpreterFrame, owner)
		entry_value 11 11 1
		entry_value 12 13 FRAME_OWNED_BY_CSTACK
		entry_value 14 14 FRAME_OWNED_BY_INTERPRETER
		frame_copy 14 14 FREE_THREADED(AT(_PyInterpreterFrame, tlbc_index))
		code_copies 14 14 FREE_THREADED(AT(PyCodeObject, co_tlbc))
		code_size 9 10 sizeof(PyCodeObject)
		code_size 11 14 AT(PyCodeObject, co_code_adaptive)
		code_name 9 10 AT(PyCodeObject, co_name)
		code_name 11 14 AT(PyCodeObject, co_qualname)
		code_file 9 14 AT(PyCodeObject, co_filename)
		code_first_line 9 14 AT(PyCodeObject, co_firstlineno)
		code_lines 9 9 AT(PyCodeObject, co_lnotab)
		code_lines 10 14 AT(PyCodeObject, co_linetable)
		code_version 12 14 AT(PyCodeObject, co_version)
		code_constants 9 10 AT(PyCodeObject, co_consts)
		object_type 9 14 AT(PyObject, ob_type)
		object_length 9 14 AT(PyVarObject, ob_size)
		type_name 9 14 AT(PyTypeObject, tp_name)
		type_size 9 14 AT(PyTypeObject, tp_basicsize)
		type_flags 9 14 AT(PyTypeObject, tp_flags)
		type_methods 9 14 AT(PyTypeObject, tp_methods)
		type_dict 9 14 AT(PyTypeObject, tp_dict)
		type_dict_offset 9 14 AT(PyTypeObject, tp_dictoffset)
		type_shared_keys 9 14 AT(PyHeapTypeObject, ht_cached_keys)
		managed_dict 11 12 -3 * sizeof(void *)
		managed_dict 13 14 MANAGED_DICT_OFFSET
		string_ascii 9 14 sizeof(PyASCIIObject)
		string_wide 9 14 sizeof(PyCompactUnicodeObject)
		string_kind_bit 9 13 2
		string_kind_bit 14 14 FREE_THREADED(6) + 2
		bytes_data 9 14 AT(PyBytesObject, ob_sval)
		tuple_items 9 14 AT(PyTupleObject, ob_item)
		integer_digits 9 11 AT(PyLongObject, ob_digit)
		integer_digits 12 14 AT(PyLongObject, long_value.ob_digit)
		dict_keys 9 14 AT(PyDictObject, ma_keys)
		dict_values 9 14 AT(PyDictObject, ma_values)
		keys_log2_index_bytes 11 14 AT(PyDictKeysObject, dk_log2_index_bytes)
		keys_kind 11 14 AT(PyDictKeysObject, dk_kind)
		keys_count 11 14 AT(PyDictKeysObject, dk_nentries)
		keys_indices 11 14 AT(PyDictKeysObject, dk_indices)
		values_items 11 14 AT(PyDictValues, values)
		module_dict 9 14 sizeof(PyObject)
		definition_name 9 14 AT(PyModuleDef, m_name)
		definition_methods 9 14 AT(PyModuleDef, m_methods)
		function_code 9 10 AT(PyFunctionObject, func_code)
		function_name 9 10 AT(PyFunctionObject, func_qualname)
		function_closure 9 10 AT(PyFunctionObject, func_closure)
	LIST
}

# Where the table at the start of _PyRuntime has a field's value, for the build that is running.
published() {
	cat <<-LIST
		runtime_interpreters 13 14 IN_TABLE(runtime_state.interpreters_head)
		interpreter_next 13 14 IN_TABLE(interpreter_state.next)
		interpreter_threads 13 14 IN_TABLE(interpreter_state.threads_head)
		interpreter_modules 13 14 IN_TABLE(interpreter_state.imports_modules)
		interpreter_gc 13 14 IN_TABLE(interpreter_state.gc)
		gc_collecting 13 14 IN_TABLE(gc.collecting)
		thread_next 13 14 IN_TABLE(thread_state.next)
		thread_interpreter 13 14 IN_TABLE(thread_state.interp)
		thread_id 13 14 IN_TABLE(thread_state.thread_id)
		thread_native_id 13 14 IN_TABLE(thread_state.native_thread_id)
		thread_frame 13 14 IN_TABLE(thread_state.current_frame)
		frame_previous 13 14 IN_TABLE(interpreter_frame.previous)
		frame_code 13 14 IN_TABLE(interpreter_frame.executable)
		frame_instruction 13 14 IN_TABLE(interpreter_frame.instr_ptr)
		frame_entry 13 14 IN_TABLE(interpreter_frame.owner)
		code_name 13 14 IN_TABLE(code_object.qualname)
		code_file 13 14 IN_TABLE(code_object.filename)
		code_first_line 13 14 IN_TABLE(code_object.firstlineno)
		code_lines 13 14 IN_TABLE(code_object.linetable)
	LIST
}

# A C file whose assembly has a line "@ ROW NAME VALUE" for each row of the two lists.
probe() {
	cat <<-'C'
		#define Py_BUILD_CORE 1
		#include <Python.h>
		#include <frameobject.h>
		#include <stddef.h>
		#include <internal/pycore_interp.h>
		#include <internal/pycore_runtime.h>
		#if PY_MINOR_VERSION >= 11
		#include <internal/pycore_dict.h>
		#include <internal/pycore_frame.h>
		#include <internal/pycore_object.h>
		#endif
		#if PY_MINOR_VERSION >= 14
		#include <internal/pycore_interpframe_structs.h>
		#endif
		#ifdef Py_GIL_DISABLED
		#define FREE_THREADED(value) (value)
		#else
		#define FREE_THREADED(value) 0
		#endif
		#define AT offsetof
		#define IN_TABLE(member) offsetof(_Py_DebugOffsets, member)
		#define SAY(row, value) __asm__ volatile("\n.ascii \"@ " row " %c0 \"" : : "i"((int)(value)))
		void probe(void) {
	C
	{
		fields | sed 's/^/FIELD /'
		published | sed 's/^/PUBLISHED /'
	} | while read -r row name first last expression; do
		[ "$1" -ge "$first" ] && [ "$1" -le "$last" ] || expression=0
		echo "SAY(\"$row $name\", $expression);"
	done
	echo '}'
}

echo "/* Written by scripts/python-layouts.sh. The columns are $versions. */"
for version in $versions; do
	minor=${version#3.}
	include=$1/python-$version/include/python$version
	probe "${minor%t}" | ${CC:-cc} -w -O1 -S -o - -x c -I"$include" -I"$include/internal" \
		-I"$include/internal/mimalloc" - | sed -n "s/.*\"@ \(.*\) \"/$version \1/p"
done | awk -v versions="$versions" '
	{ row = $2 "(" $3; if (!(row in seen)) { seen[row]; rows[count++] = row }; value[row, $1] += $4 }
	END {
		columns = split(versions, version)
		for (i = 0; i < count; i++) {
			line = rows[i]
			for (j = 1; j <= columns; j++) {
				if (!((rows[i], version[j]) in value))
					exit 1
				line = line ", " value[rows[i], version[j]]
			}
			print line ")"
		}
	}'
